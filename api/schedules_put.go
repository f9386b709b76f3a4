package api

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/schedules"
)

// scheduleBytes is about the size of a schedule as JSON.
const scheduleBytes = 600

// putSchedule takes ?tenant= too, so that a schedule's Location works with every method.
func (s *server) putSchedule(c echo.Context) error {
	var put schedules.Put
	var tenant string
	name, err := readWithName(c, job.CheckName, func(o input.Object) { tenant = readTenant(c, o) }, func(o input.Object) {
		put = readScheduleToPut(o, boundTenant(c))
		put.Name = o.Get("name").Name()
	})
	switch {
	case err != nil:
		return err
	case put.Name != "" && put.Name != name:
		return job.ErrInvalid.Problem("name", "%q differs from the name in the path, %q", put.Name, name)
	case put.Tenant != "" && tenant != "" && put.Tenant != tenant:
		return job.ErrInvalid.Problem("tenant", "%q differs from the tenant in the query, %q", put.Tenant, tenant)
	}
	put.Name = name
	put.Tenant = cmp.Or(put.Tenant, tenant, job.Default)
	return s.putOne(c, put)
}

func (s *server) putOne(c echo.Context, put schedules.Put) error {
	results, err := s.schedules.Put(c.Request().Context(), []schedules.Put{put})
	if err != nil {
		return err
	}
	if results[0].Err != nil {
		return results[0].Err
	}
	c.Response().Header().Set("Location", schedulePath(put.Tenant, put.Name))
	return writeJSON(c, createdIf(results[0].Created), withRemarks(results[0].Schedule))
}

func schedulePath(tenant, name string) string {
	segment := url.PathEscape(name)
	if name == "." || name == ".." { // or a client would resolve them as path segments
		segment = strings.Repeat("%2E", len(name))
	}
	if tenant == job.Default {
		return "/v1/schedules/" + segment
	}
	return "/v1/schedules/" + segment + "?tenant=" + url.QueryEscape(tenant)
}

func (s *server) putScheduleBatch(c echo.Context) error {
	var batch putBatch
	err := readRequest(c, readDryRun(&batch.dryRun), func(o input.Object) {
		o.Need("schedules").Batch(func(o input.Object) {
			name := o.Need("name")
			put := readScheduleToPut(o, boundTenant(c))
			put.Name = name.Name()
			put.Tenant = cmp.Or(put.Tenant, job.Default)
			batch.add(put, name)
		})
	})
	if err != nil {
		return err
	}
	if batch.dryRun {
		return s.dryRunSchedules(c, batch.puts)
	}
	results, err := s.putAll(c.Request().Context(), batch.puts)
	if err != nil {
		return err
	}
	if err := batchFailure(nil, results); err != nil {
		return err
	}
	return writeBatch(c, "schedules", len(results), scheduleBytes, func(b []byte, i int) ([]byte, error) {
		return s.appendPutResult(b, c, "schedules", i, &results[i])
	})
}

// dryRunSchedules answers with each schedule as it would be, and as it is now.
func (s *server) dryRunSchedules(c echo.Context, puts []schedules.Put) error {
	drafts, err := s.schedules.Draft(c.Request().Context(), puts)
	if err != nil {
		return err
	}
	type draftReply struct {
		job.Schedule
		Current *job.Schedule `json:"current"`
	}
	return writeBatch(c, "schedules", len(drafts), scheduleBytes, func(b []byte, i int) ([]byte, error) {
		if drafts[i].Err != nil {
			return s.appendItemProblem(b, c, "schedules", i, drafts[i].Err), nil
		}
		return plainjson.Append(b, draftReply{withRemarks(drafts[i].Schedule), drafts[i].Current})
	})
}

// putBatch is the schedules of one request.
type putBatch struct {
	puts   []schedules.Put
	seen   map[store.ScheduleName]bool
	dryRun bool
}

// add adds a schedule. If the batch has it already, the error goes to the field that named it.
func (b *putBatch) add(put schedules.Put, name input.Value) {
	id := store.ScheduleName{Tenant: put.Tenant, Name: put.Name}
	if b.seen[id] {
		name.Refuse("the schedule %q is given more than once", put.Name)
	}
	if b.seen == nil {
		b.seen = map[store.ScheduleName]bool{}
	}
	b.seen[id] = true
	b.puts = append(b.puts, put)
}

// putAll reports a full Redis as each item's error and not the request's, since the request may have stored jobs.
func (s *server) putAll(ctx context.Context, puts []schedules.Put) ([]schedules.PutResult, error) {
	if len(puts) == 0 {
		return nil, nil
	}
	results, err := s.schedules.Put(ctx, puts)
	if errors.Is(err, job.ErrStoreFull) {
		return slices.Repeat([]schedules.PutResult{{Err: err}}, len(puts)), nil
	}
	return results, err
}

// appendPutResult appends the reply for a schedule in a batch.
func (s *server) appendPutResult(b []byte, c echo.Context, listName string, index int, result *schedules.PutResult) ([]byte, error) {
	if result.Err != nil {
		return s.appendItemProblem(b, c, listName, index, result.Err), nil
	}
	return plainjson.Append(b, withRemarks(result.Schedule))
}
