package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/worker"
)

// Webhook posts each job to a web service.
type Webhook struct {
	url    string
	signer *webhooks.Webhook // nil without a secret
	client *http.Client
	log    *slog.Logger
}

// NewWebhook checks the address and the secret, which may be empty. Its errors quote neither.
func NewWebhook(address, secret string, log *slog.Logger) (*Webhook, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !slices.Contains([]string{"http", "https"}, u.Scheme) || u.Hostname() == "" {
		return nil, errors.New("--url: expected an address that starts with http:// or https://, with any password percent-encoded")
	}
	w := &Webhook{url: u.String(), log: log, client: &http.Client{
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			ForceAttemptHTTP2:      true,
			TLSHandshakeTimeout:    10 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
			MaxIdleConnsPerHost:    1024,
			// Some servers close an idle connection after 2 s. A request sent just then would cost an attempt.
			IdleConnTimeout: time.Second,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if secret != "" {
		secret = strings.TrimSpace(secret)
		w.signer, err = webhooks.NewWebhook(secret)
		if err != nil || !strings.HasPrefix(secret, "whsec_") {
			return nil, errors.New("--secret: expected whsec_ and then base64; make one with: echo whsec_$(openssl rand -base64 32)")
		}
	}
	return w, nil
}

// Handle posts one job, and turns the reply into its outcome.
func (w *Webhook) Handle(ctx context.Context, j *worker.Job[json.RawMessage]) error {
	request, err := w.request(ctx, j)
	if err != nil {
		return err
	}
	log := jobLog(w.log, j)
	began := time.Now()
	response, err := w.client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the address may hold a token
	}
	if err != nil {
		log.Warn("no reply", "error", err, "took", time.Since(began).Round(time.Millisecond))
		return fmt.Errorf("no reply: %w", err)
	}
	defer response.Body.Close()

	level := slog.LevelWarn
	if response.StatusCode/100 == 2 {
		level = slog.LevelInfo
		err = setReplyResult(j, response.Body, log)
	} else {
		err = replyError(response)
	}
	log.Log(ctx, level, "service replied", "status", response.StatusCode, "took", time.Since(began).Round(time.Millisecond))
	return err
}

func (w *Webhook) request(ctx context.Context, j *worker.Job[json.RawMessage]) (*http.Request, error) {
	message := struct {
		job.Job
		Lease int64 `json:"lease"`
	}{j.Job, j.Lease}
	if message.Errors == nil {
		message.Errors = []job.Failure{} // as the API shows it
	}
	body, err := plainjson.Marshal(message)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	id := strconv.FormatInt(j.ID, 10)
	now := time.Now()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "ninesharp")
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if j.Traceparent != "" {
		request.Header.Set("Traceparent", j.Traceparent)
	}
	if w.signer != nil {
		signature, err := w.signer.Sign(id, now, body)
		if err != nil {
			return nil, err
		}
		request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	}
	return request, nil
}

// setReplyResult never fails the job for its body: the service has said that the work is done.
func setReplyResult(j *worker.Job[json.RawMessage], body io.Reader, log *slog.Logger) error {
	reply := &tailBuffer{limit: maxOutput}
	if _, err := io.Copy(reply, io.LimitReader(body, maxOutput+1)); err != nil || !reply.complete() {
		log.Warn("the reply broke off or is too large, so the job has no result", "bytes", reply.written)
		return nil
	}
	return setResult(j, reply)
}

// replyError is the outcome of a reply other than 2xx.
func replyError(response *http.Response) error {
	status := response.StatusCode
	if wait, ok := retryAfter(response.Header); ok && status == http.StatusTooManyRequests {
		return worker.Snooze(wait)
	}
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	if status/100 == 3 {
		text += "; redirects are not followed, so give --url the final address"
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, job.MaxErrorBytes)) // the status alone will do
	start = bytes.TrimSpace(start)
	if len(start) > 0 {
		text += ": " + strings.ToValidUTF8(string(start), "\uFFFD")
	}
	if status == http.StatusBadRequest || status == http.StatusGone || status == http.StatusUnprocessableEntity {
		return worker.Permanent(errors.New(text))
	}
	return errors.New(text)
}

// retryAfter reads seconds, or a date by the service's own clock. A snooze spends no attempt,
// so it lasts at least a second, or a job could spin.
func retryAfter(header http.Header) (time.Duration, bool) {
	const longest = 1 << 32 // seconds; more than any snooze, and less than a Duration holds
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		return time.Duration(min(max(1, seconds), longest) * float64(time.Second)), true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(time.Second, until.Sub(now)), true
}
