package schedules

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/backup"
)

// tickerLag is how long before an export began an occasion may have been due, and yet got its job after.
const tickerLag = 5 * time.Second

// Rewind sets back a schedule that has fired since an export began, when the highest id was last. The jobs that
// it made meanwhile are not in the export, so their occasions must still be to come.
func Rewind(s job.Schedule, began time.Time, last int64) (job.Schedule, error) {
	if s.Paused || s.LastJob == nil || *s.LastJob <= last {
		return s, nil
	}
	o, err := rules{}.occasionsOf(store.Schedule{CreatedAt: s.CreatedAt.Time}, s.Plan)
	if err != nil {
		return s, err
	}
	from := began.Add(-tickerLag)
	if from.Before(s.CreatedAt.Time) {
		from = s.CreatedAt.Time
	}
	if next := o.after(from); !next.IsZero() && (s.NextRunAt.IsZero() || next.Before(s.NextRunAt.Time)) {
		s.NextRunAt.Time = next
	}
	s.LastJob, s.LastRunAt = nil, job.Time{}
	return s, nil
}

// Restore stores schedules from an export just as they are. Their plans have been checked.
func (s *Service) Restore(ctx context.Context, schedules []job.Schedule) ([]backup.Restored, error) {
	puts := make([]store.SchedulePut, len(schedules))
	for i, s := range schedules {
		plan, err := encodePlan(s.Plan)
		if err != nil {
			return nil, err
		}
		puts[i] = store.SchedulePut{Owner: s.Owner, Queue: s.Job.Queue, Schedule: store.Schedule{
			ScheduleName: store.ScheduleName{Tenant: s.Tenant, Name: s.Name}, Plan: plan, Paused: s.Paused,
			Next: s.NextRunAt.Time, CreatedAt: s.CreatedAt.Time, LastRunAt: s.LastRunAt.Time, Skipped: s.Skipped,
		}}
		if s.LastJob != nil {
			puts[i].LastJob = *s.LastJob
		}
	}
	return backup.New(s.store).RestoreSchedules(ctx, puts)
}
