package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Submit stores jobs, and answers for each in order. It fails as a whole only if Redis answered for none.
func (s *Store) Submit(ctx context.Context, submissions []Submission) ([]Submitted, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	items := make([]*Submission, len(submissions))
	for i := range submissions {
		items[i] = &submissions[i]
	}
	all := sendBatched(items, func(item *Submission) *batcher[*Submission, Submitted] {
		return &s.ShardOfTenant(item.Tenant).submits
	})
	if err := allFailed(all); err != nil {
		return nil, err
	}
	answers := make([]Submitted, len(all))
	for i := range all {
		answers[i] = all[i].out
		answers[i].Err = cmp.Or(all[i].err, all[i].out.Err)
	}
	return answers, nil
}

func weighSubmission(s *Submission) int { return itemWeight + len(s.Payload) }

// appendSubmissions encodes jobs as lua/lib/enqueue.lua reads them.
func appendSubmissions(args []any, items []*Submission) []any {
	args = append(slices.Grow(args, 1+6*len(items)), len(items))
	for _, s := range items {
		body := s.body()
		payload, spec := s.Payload, body.Encode()
		if len(payload) == 0 {
			payload = []byte("null")
		}
		args = append(args, encodeOptions(s, len(payload)+len(spec)), s.Run.plusUpTo(s.Jitter).encode(), spec, payload)
		switch {
		case !s.Occasion.IsZero():
			args = append(args, codec.OccasionKey(s.Tenant, s.Schedule, s.Occasion), "")
		case s.Key == "":
			args = append(args, "")
		case s.Schedule != "": // the schedule's payload may change between a trigger and its repeat
			args = append(args, codec.KeyName(s.Tenant, s.Key), digestOf("", []byte(s.Schedule)))
		default:
			args = append(args, codec.KeyName(s.Tenant, s.Key), digestOf(s.Kind, payload))
		}
	}
	return args
}

func (sh *Shard) submit(ctx context.Context, items []*Submission) ([]Submitted, error) {
	lines, err := sh.RunConfirmed(ctx, "job/submit_jobs", appendSubmissions([]any{NewToken()}, items)...)
	if err != nil {
		return nil, err
	}
	answers := make([]Submitted, 0, len(items))
	for line := range strings.SplitSeq(lines.Text(), "\n") {
		answers = append(answers, decodeSubmitted(items[len(answers)], line))
	}
	return answers, nil
}

func decodeSubmitted(s *Submission, line string) Submitted {
	switch line[0] {
	case 'e':
		return Submitted{Err: job.ErrUnavailable.Problem("", "tenant %q is being erased, and this job would go with it; try again shortly", s.Tenant)}
	case 'f':
		return Submitted{Err: job.ErrTenantFull.Problem("", "tenant %q has as many waiting jobs as its max_waiting allows", s.Tenant)}
	case 'q':
		return Submitted{Err: tooManyQueues(s.Queue)}
	}
	id := codec.ParseID(line[1 : 1+codec.IDWidth])
	switch line[0] {
	case 'd':
		return Submitted{ID: id, Duplicate: true}
	case 'k':
		return Submitted{Err: job.ErrKeyConflict.Problem("key", "this key made job %d, which has another kind or payload", id)}
	}
	return Submitted{ID: id, RunAt: time.UnixMilli(codec.ParseInt(line[1+codec.IDWidth:], 0)).UTC()}
}

func tooManyQueues(queue string) error {
	return job.ErrInvalid.Problem("queue", "%q would be a new queue, and there are 1,000 already; use tenants to keep customers apart", queue)
}

// digestOf stands for a request's kind and payload, which an edit may later change.
func digestOf(kind string, payload []byte) string {
	hash := sha256.New()
	hash.Write([]byte(kind + codec.Separator))
	hash.Write(payload)
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:12])
}

func (w When) plusUpTo(jitter time.Duration) *When {
	if jitter > 0 {
		extra := rand.N(jitter.Truncate(time.Millisecond) + 1) // spreads load, hides nothing
		if w.After += extra; !w.At.IsZero() {
			w.At = w.At.Add(extra)
		}
	}
	return &w
}

// encode returns what Clock.read in lua/lib/clock.lua reads, or nothing for nil.
func (w *When) encode() string {
	switch {
	case w == nil:
		return ""
	case w.At.IsZero():
		return "+" + strconv.FormatInt(codec.Millis(w.After), 10)
	}
	return "@" + strconv.FormatInt(w.At.Add(time.Millisecond-1).UnixMilli(), 10)
}

// encodeOptions returns what lua/lib/enqueue.lua makes the header of a new job from.
func encodeOptions(s *Submission, bytes int) string {
	flags, replaces := s.body().Flags(), ""
	if s.Unique.OnConflict == job.Replace {
		replaces = "r"
	}
	return codec.LaneName(s.Tenant, s.Queue, s.Priority) + "\t" + strconv.Itoa(codec.SlotOf(s.Tenant)) + "\t" + s.Expiry.encode() + "\t" +
		codec.UnlessDefault(codec.Millis(s.Timeout), codec.DefaultTimeout.Milliseconds()) + "\t" + codec.UnlessDefault(int64(bytes>>10), 0) + "\t" + flags + "\t" + replaces
}
