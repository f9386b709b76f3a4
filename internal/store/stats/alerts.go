package stats

import (
	"context"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// Event is what an alert is about.
type Event string

// The events. The first two have a delta, which AddCounters counts; the others are conditions that nodes look for.
const (
	JobsDead        Event = "jobs.dead"
	ScheduleSkipped Event = "schedule.skipped"
	JobsFailing     Event = "jobs.failing"
	QueueUnattended Event = "queue.unattended"
	StoreFilling    Event = "store.filling"
)

func (e Event) hasDelta() bool { return e == JobsDead || e == ScheduleSkipped }

// AlertClaim is one node's right to send an event's alert.
type AlertClaim struct {
	Event Event
	At    time.Time
	// Delta counts what has happened since the last alert that was delivered, by kind or by schedule.
	Delta map[string]int64
	token string
}

// ScheduleOf reads a name in the delta of ScheduleSkipped.
func ScheduleOf(name string) store.ScheduleName {
	tenant, schedule, _ := strings.Cut(name, layout.Separator)
	return store.ScheduleName{Tenant: tenant, Name: schedule}
}

// ClaimAlert reserves an event's alert for this node, for a length of time. It returns nil if another node
// has claimed it, if the last alert was too recent, or if the event has a delta and that is empty.
func (s Service) ClaimAlert(ctx context.Context, event Event, length time.Duration) (*AlertClaim, error) {
	token := store.NewToken()
	var reply struct {
		Now   time.Time
		Delta counts
	}
	err := s.firstShard().Run(ctx, "admin/claim_alert", &reply, string(event), token, codec.Millis(length), event.hasDelta())
	if err != nil || reply.Now.IsZero() {
		return nil, err
	}
	return &AlertClaim{Event: event, At: reply.Now, Delta: reply.Delta, token: token}, nil
}

// ResolveAlert ends a claim, and lets no node make the next until quiet has passed. If the alert was not
// delivered, its delta stays for the next one. A repeat changes nothing.
func (s Service) ResolveAlert(ctx context.Context, claim *AlertClaim, delivered bool, quiet time.Duration) error {
	subtract := counts{}
	if delivered {
		for name, n := range claim.Delta {
			subtract[name] = -n
		}
	}
	args := []any{string(claim.Event), claim.token, codec.Millis(quiet)}
	return s.firstShard().Run(ctx, "admin/resolve_alert", nil, subtract.appendTo(args)...)
}
