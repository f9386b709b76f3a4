package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/plainjson"
	"github.com/ninesharp/ninesharp/schedules"
)

// putSchedule takes ?tenant= too, so that a schedule's Location serves every method.
func (s *server) putSchedule(c echo.Context) error {
	var put schedules.Put
	var tenant string
	name, err := readNamed(c, job.CheckName, func(o input.Object) { tenant = readTenant(c, o) }, func(o input.Object) {
		put = readSchedule(o, boundTenant(c))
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
	put.Name, put.Tenant = name, cmp.Or(put.Tenant, tenant, job.Default)
	return s.putOne(c, put)
}

func (s *server) putOne(c echo.Context, put schedules.Put) error {
	stored, err := s.schedules.Put(c.Request().Context(), []schedules.Put{put})
	if err != nil {
		return err
	}
	if stored[0].Err != nil {
		return stored[0].Err
	}
	c.Response().Header().Set("Location", schedulePath(put.Tenant, put.Name))
	return reply(c, createdIf(stored[0].Created), stored[0].Schedule)
}

func schedulePath(tenant, name string) string {
	segment := url.PathEscape(name)
	if name == "." || name == ".." { // or they would be steps in the path
		segment = strings.Repeat("%2E", len(name))
	}
	if tenant == job.Default {
		return "/v1/schedules/" + segment
	}
	return "/v1/schedules/" + segment + "?tenant=" + url.QueryEscape(tenant)
}

func (s *server) putScheduleBatch(c echo.Context) error {
	var batch putBatch
	err := read(c, readDryRun(&batch.dryRun), func(o input.Object) {
		o.Need("schedules").Batch(func(o input.Object) {
			name := o.Need("name")
			put := readSchedule(o, boundTenant(c))
			put.Name, put.Tenant = name.Name(), cmp.Or(put.Tenant, job.Default)
			batch.add(put, name)
		})
	})
	if err != nil {
		return err
	}
	if batch.dryRun {
		return s.draftSchedules(c, batch.puts)
	}
	stored, err := s.putAll(c.Request().Context(), batch.puts)
	if err != nil {
		return err
	}
	if err := batchFailure(nil, stored); err != nil {
		return err
	}
	b := []byte(`{"schedules":[`)
	for i := range stored {
		if i > 0 {
			b = append(b, ',')
		}
		if b, err = s.appendStored(b, c, "schedules", i, &stored[i]); err != nil {
			return err
		}
	}
	send(c, http.StatusOK, jsonType, append(b, "]}"...))
	return nil
}

// putBatch is the schedules of one request.
type putBatch struct {
	puts   []schedules.Put
	seen   map[[2]string]bool
	dryRun bool
}

// add blames the value that named a schedule if the batch has that one already.
func (b *putBatch) add(put schedules.Put, name input.Value) {
	id := [2]string{put.Tenant, put.Name}
	if b.seen[id] {
		name.Refuse("the schedule %q is given more than once", put.Name)
	}
	if b.seen == nil {
		b.seen = map[[2]string]bool{}
	}
	b.seen[id] = true
	b.puts = append(b.puts, put)
}

// putAll makes a lack of room each item's own refusal, since the request may have stored jobs.
func (s *server) putAll(ctx context.Context, puts []schedules.Put) ([]schedules.PutResult, error) {
	if len(puts) == 0 {
		return nil, nil
	}
	stored, err := s.schedules.Put(ctx, puts)
	if errors.Is(err, job.ErrStoreFull) {
		return slices.Repeat([]schedules.PutResult{{Err: err}}, len(puts)), nil
	}
	return stored, err
}

// appendStored appends the answer for a schedule in a batch.
func (s *server) appendStored(b []byte, c echo.Context, list string, index int, stored *schedules.PutResult) ([]byte, error) {
	if stored.Err != nil {
		return s.appendItemProblem(b, c, list, index, stored.Err), nil
	}
	return plainjson.Append(b, &stored.Schedule)
}
