// Package health gathers what keeps a node from its work, for its log, its metrics and its API.
package health

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store"
)

const (
	// alarmLifetime is how long an alarm lasts after it was last raised.
	alarmLifetime = 10 * time.Second
	logEvery      = time.Second
	fullPayload   = 1 << 20
)

// Monitor is one node's health. It is safe for concurrent use.
type Monitor struct {
	Store *store.Store
	NATS  *nats.Conn
	// Setup has the fields of a Health that never change.
	Setup  job.Health
	Logger *slog.Logger

	mu     sync.Mutex
	raised map[job.AlarmCode]raisedAlarm
}

type raisedAlarm struct {
	text string
	at   time.Time
}

// Raise reports an alarm, which ends unless it is raised again every few seconds. A nil Monitor ignores it.
func (m *Monitor) Raise(code job.AlarmCode, text string) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.raised == nil {
		m.raised = map[job.AlarmCode]raisedAlarm{}
	}
	m.raised[code] = raisedAlarm{text, time.Now()}
}

// Health calls no server.
func (m *Monitor) Health() job.Health {
	redis := m.Store.Health()
	health := m.Setup
	health.Alarms = append([]job.Alarm{}, redis.Alarms...)
	health.Warnings = append([]string{}, redis.Warnings...)
	if !m.NATS.IsConnected() {
		health.Alarms = append(health.Alarms, job.Alarm{
			Code: job.AlarmNATSUnreachable, Text: "the node cannot reach NATS, so it serves only workers that use HTTP: check that server, and --nats",
		})
	} else if m.NATS.MaxPayload() < fullPayload {
		health.Warnings = append(health.Warnings, smallPayloadWarning)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for code, alarm := range m.raised {
		if time.Since(alarm.at) < alarmLifetime {
			health.Alarms = append(health.Alarms, job.Alarm{Code: code, Text: alarm.text})
		}
	}
	slices.SortFunc(health.Alarms, func(a, b job.Alarm) int { return cmp.Compare(a.Code, b.Code) })
	return health
}

const smallPayloadWarning = "the NATS server's max_payload is under 1MB, so a job with a large payload or result fails: raise it"

// Run logs each alarm as it starts and as it ends, until ctx ends.
func (m *Monitor) Run(ctx context.Context) error {
	if slices.Contains(m.Health().Warnings, smallPayloadWarning) {
		m.Logger.Warn(smallPayloadWarning)
	}
	// The loops that fail log these two, with the cause.
	loggedElsewhere := []job.AlarmCode{job.AlarmRedisUnreachable, job.AlarmNATSUnreachable}
	var before []job.AlarmCode
	for retry.Sleep(ctx, logEvery) == nil {
		var now []job.AlarmCode
		for _, alarm := range m.Health().Alarms {
			if slices.Contains(loggedElsewhere, alarm.Code) {
				continue
			}
			now = append(now, alarm.Code)
			if !slices.Contains(before, alarm.Code) {
				m.Logger.Error(alarm.Text, "alarm", alarm.Code)
			}
		}
		for _, code := range before {
			if !slices.Contains(now, code) {
				m.Logger.Info("an alarm has ended", "alarm", code)
			}
		}
		before = now
	}
	return nil
}
