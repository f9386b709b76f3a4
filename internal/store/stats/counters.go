package stats

import (
	"context"
	"math/bits"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Names within a tally. See lua/lib/counters.lua for the first three.
const (
	// Rest stands for all the names that a tally had no room for.
	Rest      = ""
	peakName  = "\x02"
	mostNames = 500

	// A point of the history has these, and a number for each bucket of lateness.
	succeededName, failedName, deadName, expiredName = "s", "f", "d", "x"
)

// Counters is a node's count of what has happened since it last told Redis. It is of bounded size, and is
// not safe for concurrent use. The zero Counters is empty.
type Counters struct {
	token                   string
	late                    map[int64]int64 // starts, by the top of their bucket
	latest, expiredLeases   int64
	succeeded, failed, dead counts // by kind
	skipped                 counts // by schedule
}

// Started implements Observer.
func (t *Counters) Started(_ string, late time.Duration, jobs int) {
	if t.late == nil {
		t.late = map[int64]int64{}
	}
	ms := late.Milliseconds()
	coarse := max(0, bits.Len64(uint64(ms))-4) // eight buckets to each doubling
	t.late[ms|(1<<coarse-1)] += int64(jobs)
	t.latest = max(t.latest, ms)
}

// Ended implements Observer.
func (t *Counters) Ended(e store.Ended) {
	switch e.Outcome {
	case job.OutcomeSucceeded:
		t.succeeded.add(e.Kind, e.Jobs)
	case store.OutcomeLeaseExpired:
		t.expiredLeases += int64(e.Jobs)
		fallthrough
	case job.OutcomeFailed:
		t.failed.add(e.Kind, e.Jobs)
	}
	if e.Dead {
		t.dead.add(e.Kind, e.Jobs)
	}
}

// Skipped implements Observer.
func (t *Counters) Skipped(schedule store.ScheduleName, occasions int) {
	t.skipped.add(schedule.Row(), occasions)
}

// AddCounters adds to the history and to the news of alerts, and empties the tally. After an error, add the
// same one again, unchanged. It waits for no replica, so that alerts work while there is none.
func (s Service) AddCounters(ctx context.Context, t *Counters) error {
	if len(t.late)+len(t.succeeded)+len(t.failed)+len(t.skipped) == 0 {
		return nil
	}
	if t.token == "" {
		t.token = store.NewToken()
	}
	point := counts{
		peakName: t.latest, succeededName: t.succeeded.sum(), failedName: t.failed.sum(), deadName: t.dead.sum(), expiredName: t.expiredLeases,
	}
	for top, jobs := range t.late {
		point[strconv.FormatInt(top, 10)] = jobs
	}
	rings := map[ring]counts{hourRing: point, dayRing: point, succeededRing: t.succeeded, failedRing: t.failed, deadRing: t.dead}
	args := []any{t.token, len(rings)}
	for r, c := range rings {
		args = c.appendTo(r.appendTo(args), 1)
	}
	args = t.dead.appendTo(append(args, 2, string(JobsDead)), 1)
	args = t.skipped.appendTo(append(args, string(ScheduleSkipped)), 1)
	_, err := s.store.Shards()[0].Run(ctx, "admin/add_counters", args...)
	if err == nil {
		*t = Counters{}
	}
	return err
}

// counts is the Go twin of one tally in Redis.
type counts map[string]int64

func (c *counts) add(name string, n int) {
	if *c == nil {
		*c = counts{}
	}
	if len(*c) >= mostNames && (*c)[name] == 0 {
		name = Rest
	}
	(*c)[name] += int64(n)
}

func (c counts) sum() (total int64) {
	for _, n := range c {
		total += n
	}
	return total
}

func (c counts) appendTo(args []any, sign int64) []any {
	args = append(args, len(c))
	for name, n := range c {
		args = append(args, name, sign*n)
	}
	return args
}

// sumCounts adds up replies of names and counts in turn.
func sumCounts(tallies ...codec.Reply) counts {
	c := counts{}
	for _, tally := range tallies {
		for i := 0; i < tally.Len(); i += 2 {
			c[tally.At(i).Text()] += tally.At(i + 1).Int()
		}
	}
	return c
}
