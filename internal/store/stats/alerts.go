package stats

import (
	"context"
	"strings"
	"time"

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
	tenant, schedule, _ := strings.Cut(name, codec.Separator)
	return store.ScheduleName{Tenant: tenant, Name: schedule}
}

// ClaimAlert keeps other nodes from an event's alert for a while. It returns nil if one of them has
// it, if it is too soon after the last, or if the event is one with a delta and there is none.
func (s Service) ClaimAlert(ctx context.Context, event Event, length time.Duration) (*AlertClaim, error) {
	token := store.NewToken()
	answer, err := s.store.Shards()[0].Run(ctx, "admin/claim_alert", string(event), token, codec.Millis(length), event == JobsDead || event == ScheduleSkipped)
	if answer.Len() == 0 {
		return nil, err
	}
	return &AlertClaim{Event: event, At: answer.At(0).Time(), Delta: sumCounts(answer.At(1)), token: token}, nil
}

// ResolveAlert ends a claim, and lets no node make the next until after quiet. The claim's delta is
// told again unless it was delivered. A repeat changes nothing.
func (s Service) ResolveAlert(ctx context.Context, claim *AlertClaim, delivered bool, quiet time.Duration) error {
	var told counts
	if delivered {
		told = claim.Delta
	}
	_, err := s.store.Shards()[0].Run(ctx, "admin/resolve_alert", told.appendTo([]any{string(claim.Event), claim.token, codec.Millis(quiet)}, -1)...)
	return err
}
