package migrate

import (
	"context"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

const rowsAtOnce = 50

func (m *migration) moveSchedules(ctx context.Context) error {
	return m.shard.ScanHash(ctx, renamed("schedules"), func(names, rows []string) error {
		for first := 0; first < len(names); first += rowsAtOnce {
			end := min(first+rowsAtOnce, len(names))
			if err := m.moveSomeSchedules(ctx, names[first:end], rows[first:end]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (m *migration) moveSomeSchedules(ctx context.Context, names, rows []string) error {
	plans, err := m.shard.Primary().HMGet(ctx, m.key("plans"), names...).Result()
	if err != nil {
		return err
	}
	var puts []store.SchedulePut
	for i, name := range names {
		var row scheduleRow
		if err := layout.Decode(rows[i], &row); err != nil {
			return err
		}
		if plans[i] == nil { // another node has moved it
			continue
		}
		tenant, name, _ := strings.Cut(name, layout.Separator)
		puts = append(puts, store.SchedulePut{Owner: row.Owner, Queue: job.Default, Schedule: store.Schedule{
			ScheduleName: store.ScheduleName{Tenant: tenant, Name: name}, Plan: []byte(text(plans[i])), Paused: row.Paused,
			Next: codec.TimeOf(row.Next), CreatedAt: codec.TimeOf(row.CreatedAt), LastRunAt: codec.TimeOf(row.LastRunAt),
			LastJob: codec.ParseID(row.LastJob), Skipped: row.Skipped,
		}})
	}
	return allRestored(m.restore.RestoreSchedules(ctx, puts))
}

// limits is what the row of a tenant or a queue has beside what its jobs imply.
type limits struct {
	name, tat, erasing string
	settings           layout.Settings
}

func (m *migration) moveLimits(ctx context.Context) error {
	err := m.moveLimitsOf(ctx, "tenants", func(text string) (limits, error) {
		var t tenantRow
		err := layout.Decode(text, &t)
		return limits{tat: t.Tat, erasing: t.Erasing, settings: layout.Settings{
			Paused: t.Paused, Rate: t.Rate, Burst: t.Burst, MaxRunning: t.MaxRunning, MaxWaiting: t.MaxWaiting, Weight: t.Weight,
		}}, err
	})
	if err != nil {
		return err
	}
	return m.moveLimitsOf(ctx, "queues", func(text string) (limits, error) {
		var q queueRow
		err := layout.Decode(text, &q)
		return limits{tat: q.Tat, settings: layout.Settings{Paused: q.Paused, Rate: q.Rate, Burst: q.Burst}}, err
	})
}

func (m *migration) moveLimitsOf(ctx context.Context, key string, decode func(string) (limits, error)) error {
	return m.shard.ScanHash(ctx, renamed(key), func(names, rows []string) error {
		var all []limits
		for i, name := range names {
			found, err := decode(rows[i])
			if err != nil {
				return err
			}
			if found != (limits{}) {
				found.name = name
				all = append(all, found)
			}
		}
		for part := range slices.Chunk(all, rowsAtOnce) {
			args := []any{true, key == "queues", len(part)}
			for _, l := range part {
				args = append(args, l.name, layout.Encode(&l.settings), l.tat, l.erasing)
			}
			if err := m.shard.RunConfirmed(ctx, "migrate/migrate_limits", nil, args...); err != nil {
				return err
			}
		}
		return nil
	})
}
