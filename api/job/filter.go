package job

import (
	"maps"
	"time"
)

// Filter chooses jobs. The zero Filter matches all, and each method returns a narrower one:
//
//	job.Filter{}.State(job.Dead).Tenant("acme")
//
// An empty value is refused, never dropped, so a variable that was not set cannot widen a purge.
type Filter struct{ terms map[string]string }

// With narrows by any filter of the HTTP API, by its name there. It replaces an earlier one of that name.
func (f Filter) With(name, value string) Filter {
	terms := f.Terms()
	terms[name] = value
	return Filter{terms}
}

// Terms returns the filters by name.
func (f Filter) Terms() map[string]string {
	terms := map[string]string{}
	maps.Copy(terms, f.terms)
	return terms
}

// State matches the jobs in a state.
func (f Filter) State(state State) Filter { return f.With("state", string(state)) }

// Kind matches the jobs of a kind.
func (f Filter) Kind(kind string) Filter { return f.With("kind", kind) }

// Tenant matches a tenant's jobs.
func (f Filter) Tenant(tenant string) Filter { return f.With("tenant", tenant) }

// Queue matches a queue's jobs.
func (f Filter) Queue(queue string) Filter { return f.With("queue", queue) }

// Schedule matches the jobs that a schedule of this name made.
func (f Filter) Schedule(name string) Filter { return f.With("schedule", name) }

// Key matches the job of an idempotency key, in each tenant that has one.
func (f Filter) Key(key string) Filter { return f.With("key", key) }

// Label matches the jobs that have a label with this value.
func (f Filter) Label(name, value string) Filter { return f.With("label", name+"="+value) }

// ErrorText matches the jobs whose last error contains text, in any letter case.
func (f Filter) ErrorText(text string) Filter { return f.With("error", text) }

// Cause matches the dead jobs of one Cause.
func (f Filter) Cause(cause string) Filter { return f.With("cause", cause) }

// Since matches the jobs whose state last changed at t or later.
func (f Filter) Since(t time.Time) Filter { return f.With("since", t.UTC().Format(time.RFC3339Nano)) }

// Until matches the jobs whose state last changed at t or earlier.
func (f Filter) Until(t time.Time) Filter { return f.With("until", t.UTC().Format(time.RFC3339Nano)) }
