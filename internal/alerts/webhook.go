package alerts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

const postTimeout = 10 * time.Second

// alert is the body of a POST.
type alert struct {
	Event stats.Event `json:"event"`
	Text  string      `json:"text"`
	Count int64       `json:"count"`
	At    job.Time    `json:"at"`
}

// webhook uses a bare transport, because an http.Client would follow redirects and put the URL in its errors.
// The URL of a chat webhook is a secret.
type webhook struct {
	url       *url.URL
	transport *http.Transport
}

// CheckURL says what is wrong with a webhook's URL, without quoting any of it.
func CheckURL(address string) error {
	_, err := newWebhook(address)
	return err
}

func newWebhook(address string) (*webhook, error) {
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return nil, errors.New("expected a URL that starts with https:// or http://, with any punctuation in its password percent-encoded")
	}
	return &webhook{u, &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}, nil
}

// bodyOf returns only the text for Google Chat, which refuses any field that it does not know.
func (h *webhook) bodyOf(a alert) any {
	if strings.EqualFold(h.url.Hostname(), "chat.googleapis.com") {
		return map[string]string{"text": a.Text}
	}
	return a
}

func (h *webhook) post(ctx context.Context, a alert) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	// Neither can fail: an alert is text and numbers, and the URL has been parsed before.
	body, _ := json.Marshal(h.bodyOf(a))
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, h.url.String(), bytes.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("User-Agent", "ninesharp")
	if user := h.url.User; user != nil {
		password, _ := user.Password()
		r.SetBasicAuth(user.Username(), password)
	}
	reply, err := h.transport.RoundTrip(r)
	if err != nil {
		return fmt.Errorf("the webhook did not answer: %w", err)
	}
	reply.Body.Close()
	switch reply.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("the webhook answered %d, and redirects are not followed: give --alert-url the final URL", reply.StatusCode)
	}
	return fmt.Errorf("the webhook answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
}
