package store_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
)

// model is what the store should hold, by the rules as users read them.
type model struct {
	jobs   []*modelJob
	leases []job.Lease // every one ever given out
	keys   []modelKey
	stops  []modelJob // the jobs that were cancelled or erased as they ran, as they were then
	places int
	// limits are by a tenant's name, by tenantDefaults, or by queuePrefix and a queue's name.
	limits map[string]*modelLimits
}

const (
	tenantDefaults = ""
	queuePrefix    = "queue "
)

type modelJob struct {
	id                    int64
	state                 job.State
	tenant, queue, key    string
	priority              job.Priority
	payload               string
	attempts, maxAttempts int
	errors                int
	runAt, expiresAt      time.Time
	firstRunAt            time.Time
	lease                 int64
	deadline              time.Time
	reported              job.Outcome // under lease
	checkpoint            string
	unique, serial        string
	begun                 bool // it has stopped waiting at some time, and so holds no unique key
	expiries              int  // of its latest leases, with no failure reported between them
	place                 int  // in its serial queue
}

func newModelJob(s store.Submission) *modelJob {
	j := &modelJob{
		state: job.Waiting, tenant: s.Tenant, queue: s.Queue, key: s.Key, priority: s.Priority, payload: string(s.Payload),
		maxAttempts: s.MaxAttempts, runAt: s.Run.At, firstRunAt: s.Run.At, unique: s.Unique.Key, serial: s.Serial,
	}
	if s.Expiry != nil {
		j.expiresAt = j.runAt.Add(s.Expiry.After)
	}
	return j
}

// modelKey is what an idempotency key was first used for.
type modelKey struct {
	tenant, key, payload string
	id                   int64
}

// firstUseOfKey returns nil if a submission has no key, or a new one.
func (m *model) firstUseOfKey(s store.Submission) *modelKey {
	if s.Key == "" {
		return nil
	}
	for _, k := range m.keys {
		if k.tenant == s.Tenant && k.key == s.Key {
			return &k
		}
	}
	return nil
}

// holder returns the job that a submission would be merged into, if any.
func (m *model) holder(s store.Submission) *modelJob {
	if s.Unique.Key == "" {
		return nil
	}
	for _, j := range m.jobs {
		sameKey := j.tenant == s.Tenant && j.unique == s.Unique.Key
		if sameKey && j.state == job.Waiting && !j.begun {
			return j
		}
	}
	return nil
}

// ahead counts the jobs that one must wait for.
func (m *model) ahead(j *modelJob) int64 {
	if j.serial == "" {
		return 0
	}
	return m.count(func(other *modelJob) bool {
		sameQueue := other.tenant == j.tenant && other.serial == j.serial
		return sameQueue && !other.state.Finished() && other.place < j.place
	})
}

// stop is told of a job that is about to be cancelled or erased.
func (m *model) stop(j *modelJob, now time.Time) {
	if j.holds(j.lease, now) {
		m.stops = append(m.stops, *j)
	}
}

// report applies a report, which also confirms a stop, and returns whether it is accepted.
func (m *model) report(r job.Report, now time.Time) bool {
	m.stops = slices.DeleteFunc(m.stops, func(stopped modelJob) bool { return stopped.lease == r.Lease })
	return m.job(r.Job).report(r, now)
}

func (m *model) joinSerialQueue(j *modelJob) {
	m.places++
	j.place = m.places
}

func (m *model) job(id int64) *modelJob {
	return m.jobs[slices.IndexFunc(m.jobs, func(j *modelJob) bool { return j.id == id })]
}

func (m *model) count(is func(*modelJob) bool) (n int64) {
	for _, j := range m.jobs {
		if is(j) {
			n++
		}
	}
	return n
}

func (m *model) expectedCounts(now time.Time, within func(*modelJob) bool) job.Counts {
	in := func(state job.State) int64 {
		return m.count(func(j *modelJob) bool { return within(j) && j.state == state })
	}
	return job.Counts{
		Waiting: in(job.Waiting), Running: in(job.Running), Succeeded: in(job.Succeeded),
		Dead: in(job.Dead), Cancelled: in(job.Cancelled), Expired: in(job.Expired),
		Due: m.count(func(j *modelJob) bool { return within(j) && j.due(now) }),
	}
}

func (j *modelJob) due(now time.Time) bool { return j.state == job.Waiting && !j.runAt.After(now) }

// overdue reports whether a job is still waiting after its expiry.
func (j *modelJob) overdue(now time.Time) bool {
	return j.state == job.Waiting && !j.expiresAt.IsZero() && j.expiresAt.Before(now)
}

func (j *modelJob) ready(now time.Time) bool { return j.due(now) && !j.overdue(now) }

func (j *modelJob) isIn(states ...job.State) bool { return slices.Contains(states, j.state) }

func (j *modelJob) holds(lease int64, now time.Time) bool {
	return j.state == job.Running && j.lease == lease && j.deadline.After(now)
}

// replace gives a job that has not started the payload and the times of another.
func (j *modelJob) replace(with *modelJob, now time.Time) {
	if with.expiresAt.IsZero() {
		j.putOffExpiry(with.runAt.Sub(j.firstRunAt))
	} else {
		j.expiresAt = with.expiresAt
	}
	keepsPlace := !with.runAt.After(now) && j.runAt.Before(with.runAt)
	if !keepsPlace {
		j.runAt = with.runAt
	}
	j.firstRunAt = with.runAt
	j.payload = with.payload
}

func (j *modelJob) putOffExpiry(d time.Duration) {
	if !j.expiresAt.IsZero() && j.state == job.Waiting {
		j.expiresAt = j.expiresAt.Add(max(0, d))
	}
}

func (j *modelJob) fail(permanent bool, runAt time.Time) {
	j.errors = min(10, j.errors+1)
	if permanent || j.attempts >= j.maxAttempts {
		j.state = job.Dead
	} else {
		j.state = job.Waiting
		j.runAt = runAt
	}
}

// report applies a report whose waits are all zero, and returns whether it is accepted.
func (j *modelJob) report(r job.Report, now time.Time) bool {
	outcome := r.Outcome
	if r.Permanent {
		outcome = "permanent"
	}
	if !j.holds(r.Lease, now) {
		isRepeat := j.state != job.Running && j.lease == r.Lease && j.reported == outcome
		return isRepeat
	}
	j.reported = outcome
	j.checkpoint = cmp.Or(string(r.Checkpoint), j.checkpoint)
	switch r.Outcome {
	case job.OutcomeSucceeded:
		j.state = job.Succeeded
	case job.OutcomeFailed:
		j.expiries = 0
		j.fail(r.Permanent, now)
	case job.OutcomeSnoozed:
		j.state = job.Waiting
		j.runAt = now
		j.attempts--
	case protocol.OutcomeReleased:
		j.state = job.Waiting
		j.reported = "" // a release cannot be repeated
		j.attempts--
	}
	return true
}

// backedOff returns the run time of a job whose lease has expired again, which is random.
func (m *model) sweep(now time.Time, backedOff func(*modelJob) time.Time) {
	m.stops = slices.DeleteFunc(m.stops, func(stopped modelJob) bool { return !stopped.deadline.After(now) })
	for _, j := range m.jobs {
		if j.state == job.Running && !j.deadline.After(now) {
			j.fail(false, j.runAt)
			if j.expiries++; j.expiries > 1 && j.state == job.Waiting {
				j.runAt = backedOff(j)
			}
		}
		if j.overdue(now) {
			j.state = job.Expired
		}
	}
}

type modelLimits struct {
	maxRunning, maxWaiting *int
	paused                 *bool
	rate                   *float64
	// starts are those since the rate was last changed.
	starts []time.Time
}

const modelBurst = 2

func (l modelLimits) String() string {
	values, _ := json.Marshal(map[string]any{"maxRunning": l.maxRunning, "maxWaiting": l.maxWaiting, "paused": l.paused, "rate": l.rate})
	return fmt.Sprintf("%s, with starts at %v", values, l.starts)
}

func (m *model) ownLimits(name string) *modelLimits {
	if m.limits[name] == nil {
		m.limits[name] = &modelLimits{}
	}
	return m.limits[name]
}

func (m *model) queueLimits(name string) *modelLimits { return m.ownLimits(queuePrefix + name) }

// tenantLimits returns those in force: the tenant's own, or else the defaults.
func (m *model) tenantLimits(name string) modelLimits {
	own, defaults := m.ownLimits(name), m.ownLimits(tenantDefaults)
	return modelLimits{
		maxRunning: cmp.Or(own.maxRunning, defaults.maxRunning),
		maxWaiting: cmp.Or(own.maxWaiting, defaults.maxWaiting),
		paused:     cmp.Or(own.paused, defaults.paused),
		rate:       cmp.Or(own.rate, defaults.rate),
		starts:     own.starts,
	}
}

// forgetStarts follows a change of rate, which counts from then on. One of the defaults clears them all.
func (m *model) forgetStarts(changed string) {
	for name, limits := range m.limits {
		if name == changed || changed == tenantDefaults {
			limits.starts = nil
		}
	}
}

func (m *model) countIn(tenant string, state job.State) int {
	return int(m.count(func(j *modelJob) bool { return j.tenant == tenant && j.state == state }))
}

// allows reports whether the limits let a job start at an instant.
func (m *model) allows(j *modelJob, start time.Time) bool {
	tenant := m.tenantLimits(j.tenant)
	busy := m.countIn(j.tenant, job.Running)
	for _, stopped := range m.stops {
		if stopped.tenant != j.tenant {
			continue
		}
		if stopped.id == j.id || (j.serial != "" && stopped.serial == j.serial) {
			return false
		}
		busy++
	}
	if tenant.maxRunning != nil && busy >= *tenant.maxRunning {
		return false
	}
	return m.ahead(j) == 0 && tenant.allow(start) && m.queueLimits(j.queue).allow(start)
}

// allow checks a start against the pause, and against the rate as it is promised: in any T seconds,
// at most burst + rate × T jobs start.
func (l modelLimits) allow(start time.Time) bool {
	if l.paused != nil && *l.paused {
		return false
	}
	if l.rate == nil {
		return true
	}
	rate := *l.rate
	for i, earlier := range l.starts {
		starts := len(l.starts) - i + 1
		elapsed := start.Sub(earlier) + time.Millisecond // a start's time is rounded down
		if float64(starts) > modelBurst+rate*elapsed.Seconds() {
			return false
		}
	}
	return true
}
