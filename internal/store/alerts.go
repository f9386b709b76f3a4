package store

import (
	"context"
	"strings"
	"time"
)

// Event is what an alert is about.
type Event string

// The events. The first two have news, which AddTally counts; the others are conditions that nodes look for.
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
	// News counts what has happened since the last alert that was delivered, by kind or by schedule.
	News  map[string]int64
	token string
}

// ScheduleOf reads a name in the news of ScheduleSkipped.
func ScheduleOf(name string) ScheduleName {
	tenant, schedule, _ := strings.Cut(name, joint)
	return ScheduleName{tenant, schedule}
}

// ClaimAlert keeps other nodes from an event's alert for a while. It returns nil if one of them has
// it, if it is too soon after the last, or if the event is one with news and there is none.
func (s *Store) ClaimAlert(ctx context.Context, event Event, length time.Duration) (*AlertClaim, error) {
	token := newToken()
	answer, err := s.shards[0].call(ctx, "claimalert", false, []any{string(event), token, millis(length), event == JobsDead || event == ScheduleSkipped})
	if answer.len() == 0 {
		return nil, err
	}
	return &AlertClaim{Event: event, At: answer.at(0).time(), News: sumTallies(answer.at(1)), token: token}, nil
}

// SettleAlert ends a claim, and lets no node make the next until after quiet. The claim's news is
// told again unless it was delivered. A repeat changes nothing.
func (s *Store) SettleAlert(ctx context.Context, claim *AlertClaim, delivered bool, quiet time.Duration) error {
	var told tallied
	if delivered {
		told = claim.News
	}
	_, err := s.shards[0].call(ctx, "settlealert", false, told.appendTo([]any{string(claim.Event), claim.token, millis(quiet)}, -1))
	return err
}
