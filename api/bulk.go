package api

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store/search"
)

// maxBulk is the most jobs that one request takes.
const maxBulk = 100_000

func (s *server) bulk(action search.Action) echo.HandlerFunc {
	return func(c echo.Context) error {
		var b search.Bulk
		if err := read(c, nothing, func(o input.Object) { b = readBulk(c, o, action) }); err != nil {
			return err
		}
		count, next, err := search.New(s.store).Bulk(c.Request().Context(), b)
		return answer(c, map[string]any{"count": count, "next": cursorOrNull(next)}, err)
	}
}

func readBulk(c echo.Context, o input.Object, action search.Action) search.Bulk {
	b := search.Bulk{
		Action: action, Filter: readFilter(c, o), DryRun: o.Get("dry_run").Bool(),
		Cursor: readCursor(o), Limit: int(cmp.Or(o.Get("limit").Int(1, maxBulk), maxBulk)),
	}
	state := &b.Filter.State
	switch action {
	case search.Replay:
		b.Spread = o.Get("spread").Duration()
		if *state = cmp.Or(*state, job.Dead); !state.Finished() || *state == job.Succeeded {
			o.Get("state").Refuse("only dead, cancelled or expired jobs can be replayed, not %s ones", *state)
		}
	case search.Cancel:
		force := o.Get("force")
		switch *state = cmp.Or(*state, job.Waiting); {
		case state.Finished() && *state != job.Dead:
			o.Get("state").Refuse("only waiting, dead or running jobs can be cancelled, not %s ones", *state)
		case force.Bool() != (*state == job.Running):
			force.Refuse(`"force":true and "state":"running" go together, to cancel running jobs; give both or neither`)
		}
	}
	if all := o.Get("all"); !all.Bool() && !b.DryRun {
		all.Refuse(`give "all":true to %s every job that matches, or "dry_run":true to count them`, action)
	}
	return b
}
