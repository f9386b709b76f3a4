package schedules

import (
	"context"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/backup"
)

// tickerLag is how late the ticker may make an occasion's job, as far as an export allows for.
const tickerLag = 5 * time.Second

// Export is List for an export that began at the given time, when the highest job id was lastID.
// Later jobs are not in the export, so a schedule that has fired since is set back to fire them again.
func (s *Service) Export(ctx context.Context, filter store.ScheduleFilter, began time.Time, lastID int64) ([]job.Schedule, string, error) {
	page, next, err := s.List(ctx, filter)
	if err != nil {
		return nil, "", err
	}
	for i, schedule := range page {
		firedSince := schedule.LastJob != nil && *schedule.LastJob > lastID
		if !firedSince || schedule.Paused {
			continue
		}
		if err := rewind(&page[i], began); err != nil {
			return nil, "", err
		}
	}
	return page, next, nil
}

// rewind sets a schedule's next occasion back to the first whose job may have been made after began.
func rewind(s *job.Schedule, began time.Time) error {
	c, err := ruleCache{}.compile(store.Schedule{CreatedAt: s.CreatedAt.Time}, s.Plan)
	if err != nil {
		return err
	}
	from := began.Add(-tickerLag)
	if from.Before(s.CreatedAt.Time) {
		from = s.CreatedAt.Time
	}
	next := c.next(from)
	hasEnded := s.NextRunAt.IsZero()
	if !next.IsZero() && (hasEnded || next.Before(s.NextRunAt.Time)) {
		s.NextRunAt.Time = next
	}
	s.LastJob = nil
	s.LastRunAt = job.Time{}
	return nil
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
			ScheduleName: store.ScheduleName{Tenant: s.Tenant, Name: s.Name},
			Plan:         plan,
			Paused:       s.Paused,
			Next:         s.NextRunAt.Time,
			CreatedAt:    s.CreatedAt.Time,
			LastRunAt:    s.LastRunAt.Time,
			Skipped:      s.Skipped,
		}}
		if s.LastJob != nil {
			puts[i].LastJob = *s.LastJob
		}
	}
	return backup.New(s.store).RestoreSchedules(ctx, puts)
}
