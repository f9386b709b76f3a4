package store

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// TakeDue returns up to limit schedules that are due, which no other ticker gets for the next
// second. If there are none, next is how long it is until one is.
func (sh *Shard) TakeDue(ctx context.Context, limit int) (due []Schedule, next time.Duration, err error) {
	var reply schedulesReply
	err = sh.Run(ctx, "schedule/take_due", &reply, limit)
	return reply.decode(), reply.Next, err
}

// AwaitTick sleeps for next, or until a schedule is put that is due sooner. One goroutine at a time may call it.
func (sh *Shard) AwaitTick(ctx context.Context, next time.Duration) error {
	return sh.tick.wait(ctx, next)
}

// Firing is what to do about a schedule that was due.
type Firing struct {
	ScheduleName
	Version string
	// Jobs are for its occasions, oldest first. Skipped counts the others that it passes.
	Jobs    []Submission
	Skipped int
	// Alone passes over the jobs while an earlier one is waiting or running.
	Alone bool
	// Next is zero if it has ended. Behind says that it is overdue already.
	Next   time.Time
	Behind bool
}

// Fire makes the jobs and moves the schedules on, in one step, leaving alone any that has changed
// since it was read. It returns how many jobs it made.
func (sh *Shard) Fire(ctx context.Context, firings []Firing) (int, error) {
	var jobs []*Submission
	for _, f := range firings {
		for i := range f.Jobs {
			jobs = append(jobs, &f.Jobs[i])
		}
	}
	args, _ := sh.store.appendSubmissions(nil, jobs)
	args = append(args, len(firings))
	for _, f := range firings {
		args = append(args, f.Row(), f.Version, codec.EncodeTime(f.Next), f.Behind, f.Skipped, f.Alone, len(f.Jobs))
		for i := range f.Jobs {
			args = append(args, codec.EncodeTime(f.Jobs[i].Occasion))
		}
	}
	var reply struct {
		Made     int
		Skipped  []int
		Messages []layout.Message
	}
	err := sh.RunConfirmed(ctx, "schedule/fire_schedules", &reply, args...)
	sh.store.publishTickets(reply.Messages)
	sh.store.observeSkips(firings, reply.Skipped)
	return reply.Made, err
}
