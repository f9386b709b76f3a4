package store_test

import (
	"cmp"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

// model is what the store should hold, by the rules as users read them.
type model struct {
	jobs   []*modelJob
	leases []job.Lease // every one ever granted
	keys   []modelKey
	places int
	// limits holds those of tenants, of the defaults under "", and of queues under "queue " and their name.
	limits map[string]*modelLimits
}

type modelJob struct {
	id                    int64
	state                 job.State
	tenant, queue, key    string
	priority              job.Priority
	payload               string
	attempts, maxAttempts int
	errors                int
	runAt, expiresAt      time.Time
	lease                 int64
	deadline              time.Time
	reported              job.Outcome // under lease
	checkpoint            string
	unique, serial        string
	begun                 bool // it has stopped waiting at some time, and so holds no unique key
	place                 int  // in its line
}

// modelKey is what an idempotency key was first used for.
type modelKey struct {
	tenant, key, payload string
	id                   int64
}

// holder returns the job that a submission would be merged into, if any.
func (m *model) holder(s store.Submission) *modelJob {
	for _, j := range m.jobs {
		if s.Unique.Key != "" && j.unique == s.Unique.Key && j.tenant == s.Tenant && j.state == job.Waiting && !j.begun {
			return j
		}
	}
	return nil
}

// ahead counts the jobs that one must wait for.
func (m *model) ahead(j *modelJob) int64 {
	return m.count(func(o *modelJob) bool {
		return j.serial != "" && o.serial == j.serial && o.tenant == j.tenant && !o.state.Finished() && o.place < j.place
	})
}

func (m *model) lineUp(j *modelJob) {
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

func (m *model) counts(now time.Time, within func(*modelJob) bool) job.Counts {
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

func (j *modelJob) overdue(now time.Time) bool {
	return j.state == job.Waiting && !j.expiresAt.IsZero() && j.expiresAt.Before(now)
}

func (j *modelJob) holds(lease int64, now time.Time) bool {
	return j.state == job.Running && j.lease == lease && j.deadline.After(now)
}

func (j *modelJob) fail(permanent bool, runAt time.Time) {
	j.errors = min(10, j.errors+1)
	if permanent || j.attempts >= j.maxAttempts {
		j.state = job.Dead
	} else {
		j.state, j.runAt = job.Waiting, runAt
	}
}

// report applies a report whose waits are all zero, and returns whether it is accepted.
func (j *modelJob) report(r job.Report, now time.Time) bool {
	outcome := r.Outcome
	if r.Permanent {
		outcome = "permanent"
	}
	if !j.holds(r.Lease, now) {
		return j.state != job.Running && j.lease == r.Lease && j.reported == outcome
	}
	j.reported, j.checkpoint = outcome, cmp.Or(string(r.Checkpoint), j.checkpoint)
	switch r.Outcome {
	case job.OutcomeSucceeded:
		j.state = job.Succeeded
	case job.OutcomeFailed:
		j.fail(r.Permanent, now)
	case job.OutcomeSnoozed:
		j.state, j.runAt = job.Waiting, now
		j.attempts--
	default:
		j.state, j.reported = job.Waiting, ""
		j.attempts--
	}
	return true
}

func (m *model) sweep(now time.Time) {
	for _, j := range m.jobs {
		if j.state == job.Running && !j.deadline.After(now) {
			j.fail(false, j.runAt)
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

func (m *model) own(name string) *modelLimits {
	if m.limits[name] == nil {
		m.limits[name] = &modelLimits{}
	}
	return m.limits[name]
}

func (m *model) tenantLimits(name string) modelLimits {
	own, defaults := m.own(name), m.own("")
	return modelLimits{
		cmp.Or(own.maxRunning, defaults.maxRunning), cmp.Or(own.maxWaiting, defaults.maxWaiting),
		cmp.Or(own.paused, defaults.paused), cmp.Or(own.rate, defaults.rate), own.starts,
	}
}

func (m *model) has(tenant string, state job.State) int {
	return int(m.count(func(j *modelJob) bool { return j.tenant == tenant && j.state == state }))
}

// allows reports whether the limits let a job start at an instant.
func (m *model) allows(j *modelJob, start time.Time) bool {
	tenant := m.tenantLimits(j.tenant)
	return m.ahead(j) == 0 && tenant.allow(start) && m.own("queue "+j.queue).allow(start) &&
		(tenant.maxRunning == nil || m.has(j.tenant, job.Running) < *tenant.maxRunning)
}

// allow holds a start against the rule as it is promised: in any T seconds, at most burst + rate × T.
func (l modelLimits) allow(start time.Time) bool {
	for i, earlier := range l.starts {
		if l.rate != nil && float64(len(l.starts)-i+1) > modelBurst+*l.rate*(start.Sub(earlier)+time.Millisecond).Seconds() {
			return false
		}
	}
	return l.paused == nil || !*l.paused
}
