package api

import (
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store/search"
)

// readFilter refuses a filter that is null or empty: dropping it would widen a purge.
func readFilter(c echo.Context, o input.Object) search.Filter {
	get := func(name string) input.Value {
		v := o.Get(name)
		if v.Null() || v.Blank() {
			v.Refuse("a filter cannot be null or empty; leave it out to match every job")
		}
		return v
	}
	f := search.Filter{
		State:    input.Enum(get("state"), job.Waiting, job.Running, job.Succeeded, job.Dead, job.Cancelled, job.Expired),
		Kind:     get("kind").Name(),
		Tenant:   get("tenant").TenantWithin(boundTenant(c)),
		Queue:    get("queue").Queue(),
		Schedule: get("schedule").Name(),
		Key:      get("key").Key(),
		Error:    get("error").Text(),
		Cause:    get("cause").Name(),
	}
	if len(f.Error) > job.MaxErrorBytes { // it could match nothing, and would be gone through for every job
		o.Get("error").Refuse("expected at most %d bytes, since errors are cut there; got %d", job.MaxErrorBytes, len(f.Error))
	}
	if label := get("label"); label.Given() {
		var found bool
		if f.LabelName, f.LabelValue, found = strings.Cut(label.Text(), "="); !found || f.LabelName == "" {
			label.Refuse(`expected name=value, such as "order=42"`)
		}
	}
	zone, since, until := o.Get("zone").Zone(), get("since"), get("until")
	f.Since, f.Until = readRange(since, until, zone)
	if until.Given() && f.Until.IsZero() { // which the store would take for no bound
		until.Refuse("expected a time after the year 1")
	}
	return f
}

func (s *server) listJobs(c echo.Context) error {
	var p page
	var filter search.Filter
	err := read(c, func(o input.Object) {
		p.read(o)
		filter = readFilter(c, o)
	}, nothing)
	if err != nil {
		return err
	}
	jobs, next, err := search.New(s.store).List(c.Request().Context(), filter, p.after, p.size())
	return answer(c, pageBefore(next, "jobs", jobs), err)
}
