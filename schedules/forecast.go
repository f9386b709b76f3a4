package schedules

import (
	"context"
	"math"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cron"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

const forecastMinutes = 24 * 60

// Forecast returns what falls due in the next 24 hours. It reads every schedule.
func (s *Service) Forecast(ctx context.Context) (job.Forecast, error) {
	now, waiting, err := stats.New(s.store).DueLater(ctx, forecastMinutes)
	if err != nil {
		return job.Forecast{}, err
	}
	from := now.Truncate(time.Minute)
	until := from.Add(forecastMinutes * time.Minute)
	patterns, err := s.patterns(ctx, now, until)
	if err != nil {
		return job.Forecast{}, err
	}

	var slopes [forecastMinutes + 1]float64 // the change from one minute's count to the next
	for p, count := range patterns {
		for at, ok := p.rule.Next(p.after, p.anchor); ok && at.Before(p.before); at, ok = p.rule.Next(at, p.anchor) {
			minute, share := int(at.Sub(from)/time.Minute), float64(count)/float64(p.spread)
			slopes[minute] += share
			slopes[min(minute+p.spread, forecastMinutes)] -= share
		}
		if ctx.Err() != nil {
			return job.Forecast{}, ctx.Err()
		}
	}

	forecast := job.Forecast{From: job.Time{Time: from}, Until: job.Time{Time: until}, Minutes: []job.ForecastMinute{}}
	var level, owed float64 // rounding is carried on, so that the sum is right
	for minute := range forecastMinutes {
		level += slopes[minute]
		scheduled := max(0, math.Round(level+owed))
		if owed += level - scheduled; scheduled > 0 || waiting[minute] > 0 {
			at := job.Time{Time: from.Add(time.Duration(minute) * time.Minute)}
			forecast.Minutes = append(forecast.Minutes, job.ForecastMinute{At: at, Waiting: max(0, waiting[minute]), Scheduled: int64(scheduled)})
		}
	}
	return forecast, nil
}

// pattern is when a schedule fires within a forecast. Most schedules share theirs with many others.
type pattern struct {
	rule                  *cron.Rule
	anchor, after, before time.Time
	spread                int // minutes
}

// patterns counts the schedules of each pattern.
func (s *Service) patterns(ctx context.Context, now, until time.Time) (map[pattern]int, error) {
	counts, parsed := map[pattern]int{}, rules{}
	for filter := (store.ScheduleFilter{Limit: job.MaxBatch}); ; {
		page, next, err := s.store.ListSchedules(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, stored := range page {
			if stored.Next.IsZero() || !stored.Next.Before(until) {
				continue
			}
			plan, err := decodePlan(stored)
			if err != nil {
				return nil, err
			}
			o, err := parsed.occasionsOf(stored, plan)
			if err != nil {
				return nil, err
			}
			counts[o.pattern(now, until)]++
		}
		if filter.After = next; next == "" {
			return counts, nil
		}
	}
}

func (o *occasions) pattern(now, until time.Time) pattern {
	p := pattern{rule: o.rule, after: now, before: until, spread: max(1, int(math.Ceil(time.Duration(o.Job.Jitter).Minutes())))}
	if o.StartsAt.After(now) {
		p.after = justBefore(o.StartsAt.UTC())
	}
	if !o.EndsAt.IsZero() && o.EndsAt.Before(until) {
		p.before = o.EndsAt.UTC().Add(time.Nanosecond)
	}
	// Each @every schedule has its own phase, which matters only to the minute.
	if o.rule.Interval() > 0 {
		p.anchor = o.after(now)
		if p.after.Equal(now) && p.before.Equal(until) {
			p.anchor = p.anchor.Truncate(time.Minute)
			if !p.anchor.After(now) {
				p.anchor = now.Add(time.Millisecond)
			}
		}
	}
	return p
}
