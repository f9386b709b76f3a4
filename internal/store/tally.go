package store

import (
	"context"
	"math/bits"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Names within a tally. See lua/include/tallies.lua for the first three.
const (
	// Rest stands for all the names that a tally had no room for.
	Rest      = ""
	peakName  = "\x02"
	mostNames = 500

	// A point of the history has these, and a number for each bucket of lateness.
	succeededName, failedName, deadName, expiredName = "s", "f", "d", "x"
)

// Tally is a node's count of what has happened since it last told Redis. It is of bounded size, and is
// not safe for concurrent use. The zero Tally is empty.
type Tally struct {
	token                   string
	late                    map[int64]int64 // starts, by the top of their bucket
	latest, expiredLeases   int64
	succeeded, failed, dead tallied // by kind
	skipped                 tallied // by schedule
}

// Started implements Observer.
func (t *Tally) Started(_ string, late time.Duration, jobs int) {
	if t.late == nil {
		t.late = map[int64]int64{}
	}
	ms := late.Milliseconds()
	coarse := max(0, bits.Len64(uint64(ms))-4) // eight buckets to each doubling
	t.late[ms|(1<<coarse-1)] += int64(jobs)
	t.latest = max(t.latest, ms)
}

// Ended implements Observer.
func (t *Tally) Ended(e Ended) {
	switch e.Outcome {
	case job.OutcomeSucceeded:
		t.succeeded.add(e.Kind, e.Jobs)
	case OutcomeLeaseExpired:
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
func (t *Tally) Skipped(schedule ScheduleName, occasions int) {
	t.skipped.add(schedule.row(), occasions)
}

// AddTally adds to the history and to the news of alerts, and empties the tally. After an error, add the
// same one again, unchanged. It waits for no replica, so that alerts work while there is none.
func (s *Store) AddTally(ctx context.Context, t *Tally) error {
	if len(t.late)+len(t.succeeded)+len(t.failed)+len(t.skipped) == 0 {
		return nil
	}
	if t.token == "" {
		t.token = newToken()
	}
	point := tallied{
		peakName: t.latest, succeededName: t.succeeded.sum(), failedName: t.failed.sum(), deadName: t.dead.sum(), expiredName: t.expiredLeases,
	}
	for top, jobs := range t.late {
		point[strconv.FormatInt(top, 10)] = jobs
	}
	rings := map[ring]tallied{hourRing: point, dayRing: point, succeededRing: t.succeeded, failedRing: t.failed, deadRing: t.dead}
	args := []any{t.token, len(rings)}
	for r, c := range rings {
		args = c.appendTo(r.appendTo(args), 1)
	}
	args = t.dead.appendTo(append(args, 2, string(JobsDead)), 1)
	args = t.skipped.appendTo(append(args, string(ScheduleSkipped)), 1)
	_, err := s.shards[0].call(ctx, "tally", false, args)
	if err == nil {
		*t = Tally{}
	}
	return err
}

// tallied is the Go twin of one tally in Redis.
type tallied map[string]int64

func (c *tallied) add(name string, n int) {
	if *c == nil {
		*c = tallied{}
	}
	if len(*c) >= mostNames && (*c)[name] == 0 {
		name = Rest
	}
	(*c)[name] += int64(n)
}

func (c tallied) sum() (total int64) {
	for _, n := range c {
		total += n
	}
	return total
}

func (c tallied) appendTo(args []any, sign int64) []any {
	args = append(args, len(c))
	for name, n := range c {
		args = append(args, name, sign*n)
	}
	return args
}

// sumTallies adds up replies of names and counts in turn.
func sumTallies(tallies ...reply) tallied {
	c := tallied{}
	for _, tally := range tallies {
		for i := 0; i < tally.len(); i += 2 {
			c[tally.at(i).text()] += tally.at(i + 1).int()
		}
	}
	return c
}
