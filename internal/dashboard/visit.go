package dashboard

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

const (
	zoneCookie = "ninesharp_zone" // set by static/live.js
	patience   = 150 * time.Millisecond
	pageSize   = 50
)

// visit is one request of one person. Every view embeds it, so templates can use what it exports.
type visit struct {
	clock
	Who     job.Token
	Form    url.Values // the query, and the body of a post
	Section string
	Every   int
	Notice  string

	ctx  context.Context
	path string
	api  *client.Client
}

// begin always returns a visit, so that a refusal can be shown with it.
func (d *dashboard) begin(r *http.Request) (*visit, error) {
	v := &visit{clock: clock{time.Now().In(zoneOrUTC(readCookie(r, zoneCookie)))}, ctx: r.Context(), path: r.URL.Path}
	// Going on with the part that parsed could widen a filter.
	if err := r.ParseForm(); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return v, job.ErrTooLarge.Problem("", "the form is too large")
		}
		return v, job.ErrInvalid.Problem("", "the address or the form is malformed: %v", err)
	}
	v.Form = r.Form
	return v, d.identify(v, readCookie(r, tokenCookie))
}

func (d *dashboard) identify(v *visit, token string) (err error) {
	if strings.ContainsFunc(token, unicode.IsControl) {
		return job.ErrUnauthorized.Problem("token", "a token holds no control characters")
	}
	// The page's own next update is the retry.
	if v.api, err = client.New("localhost", client.HTTPClient(d.api), client.Token(token), client.RetryFor(0)); err != nil {
		return err
	}
	v.Who, err = v.api.Whoami(v.ctx)
	return err
}

// briefly makes a call that may be slow, and reports false if the page should not wait for it.
func briefly[T any](v *visit, call func(context.Context) (T, error)) (reply T, inTime bool, err error) {
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	if reply, err = call(ctx); err != nil && ctx.Err() != nil {
		return reply, false, v.ctx.Err()
	}
	return reply, err == nil, err
}

// together makes a page's calls side by side, and returns the error of the first that has one.
func together(calls ...func() error) error {
	errs := make([]error, len(calls))
	var running sync.WaitGroup
	for i, call := range calls {
		running.Go(func() { errs[i] = call() })
	}
	running.Wait()
	return cmp.Or(errs...)
}

// The API enforces the roles. These only keep from view what it would refuse.

// Admin reports whether the visitor may change tenants and queues.
func (v *visit) Admin() bool { return v.Who.Role == job.RoleAdmin }

// Acts reports whether the visitor may change jobs and schedules.
func (v *visit) Acts() bool { return v.Admin() || v.Who.Role == job.RoleProducer }

// Watches reports whether the visitor may see the deployment as a whole.
func (v *visit) Watches() bool { return v.Admin() || v.Who.Role == job.RoleViewer }

type menuItem struct{ Name, Path string }

// Menu lists the sections that the visitor may open.
func (v *visit) Menu() []menuItem {
	switch {
	case v.Watches():
		return []menuItem{
			{"Overview", "/"}, {"Jobs", "/ui/jobs"}, {"Dead", "/ui/dead"}, {"Forecast", "/ui/forecast"},
			{"Schedules", "/ui/schedules"}, {"Tenants", "/ui/tenants"}, {"Queues", "/ui/queues"}, {"Workers", "/ui/workers"},
		}
	case v.Acts():
		return []menuItem{{"Jobs", "/ui/jobs"}, {"Schedules", "/ui/schedules"}}
	}
	return nil
}

// Here returns the address of this page at its start, with the given names and values changed.
func (v *visit) Here(pairs ...any) string { return v.There(v.path, pairs...) }

// There is Here for another page that takes the same query.
func (v *visit) There(path string, pairs ...any) string {
	var kept []any
	for name := range v.Form {
		if name != "cursor" {
			kept = append(kept, name, v.Form.Get(name))
		}
	}
	return link(path, append(kept, pairs...)...)
}
