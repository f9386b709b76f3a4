package store

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// TestStoreFollowsTheModel is seeded. For a longer search, set NINESHARP_TEST_SEARCH and pass -rapid.checks.
func TestStoreFollowsTheModel(t *testing.T) {
	if os.Getenv("NINESHARP_TEST_SEARCH") == "" {
		for name, value := range map[string]string{"seed": "9", "checks": "20", "steps": "35", "nofailfile": "true"} {
			if err := flag.Set("rapid."+name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		rapid.Check(t, func(t *rapid.T) {
			m := &machine{fixture: openFixture(t, url, rapid.SampledFrom([]int{1, 1, 3}).Draw(t, "shards"))}
			defer m.close()
			m.limits = map[string]*modelLimits{}
			steps := rapid.StateMachineActions(actions{m})
			steps["A race"], steps["Another race"] = actions{m}.Race, actions{m}.Race // the rarest faults are there
			t.Repeat(steps)
			m.drain()
		})
	})
}

var (
	someTenants = []string{"acme", "{a} b", "Müller"}
	someQueues  = []string{"default", "default", "mail.eu"}
)

// machine drives a store and its model side by side.
type machine struct {
	*fixture
	model
	tickets  []Tickets // every one ever issued
	ticketed map[int64]bool
	synced   bool
	focus    []*modelJob // if set, the jobs that steps choose from
}

// actions has the machine's steps as its only exported methods.
type actions struct{ m *machine }

func (m *machine) close() {
	m.ok(m.client.FlushAll(m.ctx).Err())
	m.ok(m.Close())
}

func (a actions) Submit(t *rapid.T) { a.m.submitSome(t, func(*Submission) {}) }

func (m *machine) submitSome(t *rapid.T, change func(*Submission)) {
	for range rapid.IntRange(2, 5).Draw(t, "jobs") {
		s := submission(tenant(pick(t, someTenants)), queue(pick(t, someQueues)), priority(pick(t, []job.Priority{job.High, job.Normal, job.Low})),
			at(m.now.Add(pick(t, []time.Duration{0, 0, -time.Hour, time.Second, 15 * time.Second}))))
		s.Payload, s.Key, s.MaxAttempts = []byte(pick(t, []string{"1", "2"})), pick(t, []string{"", "", "", "k", "\"\\"}), pick(t, []int{1, 2, 20})
		s.Serial = pick(t, []string{"", "", "", "account", "@"})
		s.Unique = pick(t, []job.Uniqueness{{}, {}, {}, {Key: "u", OnConflict: job.Keep}, {Key: "u", OnConflict: job.Replace}})
		change(&s)
		j := &modelJob{
			unique: s.Unique.Key, serial: s.Serial,
			state: job.Waiting, tenant: s.Tenant, queue: s.Queue, key: s.Key, priority: s.Priority,
			payload: string(s.Payload), maxAttempts: s.MaxAttempts, runAt: s.Run.At,
		}
		if rapid.IntRange(0, 4).Draw(t, "expires") == 4 {
			s.Expiry, j.expiresAt = &When{After: 5 * time.Second}, j.runAt.Add(5*time.Second)
		}
		answers, err := m.Submit(m.ctx, []Submission{s})
		m.ok(err)
		m.submitted(s, j, answers[0])
	}
}

func (m *machine) submitted(s Submission, j *modelJob, answer Submitted) {
	first := slices.IndexFunc(m.keys, func(k modelKey) bool { return s.Key != "" && k.key == s.Key && k.tenant == s.Tenant })
	holder := m.holder(s)
	if holder != nil && holder.overdue(m.now) {
		holder.state, holder = job.Expired, nil
	}
	switch full := m.tenantLimits(s.Tenant).maxWaiting; {
	case first >= 0 && m.keys[first].payload == j.payload:
		same(m.t, "duplicate", answer, Submitted{ID: m.keys[first].id, Duplicate: true})
	case first >= 0:
		m.refused(answer.Err, true, job.ErrKeyConflict)
	case holder != nil:
		same(m.t, "merged", answer, Submitted{ID: holder.id, Duplicate: true})
		if s.Unique.OnConflict == job.Replace {
			holder.payload, holder.runAt, holder.expiresAt = j.payload, j.runAt, cmp.Or(j.expiresAt, holder.expiresAt)
		}
	case full != nil && m.has(s.Tenant, job.Waiting) >= *full:
		m.refused(answer.Err, true, job.ErrTenantFull)
	default:
		m.ok(answer.Err)
		same(m.t, "duplicate", answer.Duplicate, false)
		j.id = answer.ID
		m.lineUp(j)
		m.jobs = append(m.jobs, j)
	}
	if answer.Err == nil {
		m.keys = append(m.keys, modelKey{s.Tenant, s.Key, j.payload, answer.ID})
	}
}

// LineUp submits jobs that are all in one line.
func (a actions) LineUp(t *rapid.T) {
	a.m.submitSome(t, func(s *Submission) { s.Tenant, s.Queue, s.Serial = someTenants[0], job.Default, "account" })
}

func (a actions) Save(t *rapid.T) {
	lease, checkpoint := pickRecent(t, a.m.leases), pick(t, []string{"1", `{"row":2}`})
	j := a.m.job(lease.Job.ID)
	_, err := a.m.Save(a.m.ctx, Save{Renewal: Renewal{Lease: lease.Number}, Checkpoint: []byte(checkpoint)})
	if !a.m.refused(err, !j.holds(lease.Number, a.m.now), job.ErrLeaseLost) {
		j.deadline, j.checkpoint = a.m.now.Add(testLease), checkpoint
	}
}

func (a actions) Wait(t *rapid.T) {
	a.m.advance(pick(t, []time.Duration{time.Millisecond, time.Second, time.Second, 3 * time.Second, testLease}))
}

func (a actions) Sweep(*rapid.T) {
	a.m.fixture.sweep()
	a.m.model.sweep(a.m.now)
}

func (a actions) Dispatch(*rapid.T) { a.m.tickets = append(a.m.tickets, a.m.dispatch()...) }

func (a actions) Lease(t *rapid.T) {
	m, name := a.m, pick(t, someQueues)
	// A job must start if nothing holds it back. Where a rate or a cap is in play, so may a ticket
	// or another queue's turn; the tests of limits have those cases.
	unhindered := m.count(func(j *modelJob) bool {
		limits := m.tenantLimits(j.tenant)
		return j.queue == name && j.due(m.now) && !j.overdue(m.now) && !m.ticketed[j.id] && m.allows(j, m.now) &&
			limits.rate == nil && m.own("queue "+name).rate == nil && (limits.maxRunning == nil || !m.synced)
	})
	leases := m.lease(pick(t, []int{1, 2, 9}), name)
	same(t, "a job starts if it can", len(leases) > 0 || unhindered == 0, true)
	m.granted(leases...)
}

// Sync claims and returns tickets of any age, whole or in part.
func (a actions) Sync(t *rapid.T) {
	m := a.m
	sync := syncOf(pick(t, []string{"one", "two"}), rapid.IntRange(0, 4).Draw(t, "free"))
	sync.Queues, m.synced = someQueues[1:], true
	for range min(len(m.tickets), rapid.IntRange(0, 3).Draw(t, "tickets")) {
		tickets := pickRecent(t, m.tickets)
		tickets.Jobs = tickets.Jobs[rapid.IntRange(0, len(tickets.Jobs)-1).Draw(t, "from"):]
		if rapid.IntRange(0, 3).Draw(t, "return") == 3 {
			sync.Returns = append(sync.Returns, tickets)
		} else {
			sync.Claims = append(sync.Claims, tickets)
		}
	}
	var lost []int64
	if len(m.leases) > 0 && rapid.Bool().Draw(t, "reports") {
		report := m.someReport(t)
		sync.Reports = []job.Report{report}
		if !m.job(report.Job).report(report, m.now) && report.Outcome != OutcomeReleased {
			lost = append(lost, report.Lease)
		}
	}
	synced := m.sync(sync)
	same(t, "lost", fmt.Sprint(synced.Lost), fmt.Sprint(lost))
	for _, grant := range synced.Grants {
		same(t, "the job had a ticket", m.ticketed[grant.Job.ID], true)
		m.granted(grant.Lease)
	}
	m.tickets = append(m.tickets, synced.Issued...)
	if rapid.Bool().Draw(t, "repeat") {
		again := m.sync(sync)
		same(t, "leases of a repeat", fmt.Sprint(numbersOf(again.Grants)), fmt.Sprint(numbersOf(synced.Grants)))
		m.tickets = append(m.tickets, again.Issued...)
	}
}

func numbersOf(grants []Grant) (numbers []int64) {
	for _, grant := range grants {
		numbers = append(numbers, grant.Number)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (m *machine) granted(leases ...job.Lease) {
	for _, lease := range leases {
		j := m.job(lease.Job.ID)
		same(m.t, "the job was waiting, due and not expired", j.due(m.now) && !j.overdue(m.now), true)
		same(m.t, "the lease is the job's highest", lease.Number > j.lease, true)
		same(m.t, "the limits allow it", m.allows(j, lease.Job.StartedAt.Time), true)
		for _, limits := range []*modelLimits{m.own(j.tenant), m.own("queue " + j.queue)} {
			limits.starts = append(limits.starts, lease.Job.StartedAt.Time)
		}
		j.state, j.lease, j.deadline, j.reported = job.Running, lease.Number, lease.Job.StartedAt.Add(testLease), ""
		j.attempts++
		j.begun = true
		same(m.t, "checkpoint", string(lease.Job.Checkpoint), j.checkpoint)
		same(m.t, "payload", string(lease.Job.Payload), j.payload)
		m.leases = append(m.leases, lease)
	}
}

func (m *machine) someReport(t *rapid.T) job.Report {
	report := reportOf(pickRecent(t, m.leases), pick(t, []job.Outcome{job.OutcomeFailed, job.OutcomeSucceeded, job.OutcomeSnoozed, OutcomeReleased}))
	report.RetryIn = new(job.Duration(0))
	report.Permanent = report.Outcome == job.OutcomeFailed && rapid.Bool().Draw(t, "permanent")
	if report.Outcome == job.OutcomeSnoozed {
		report.Checkpoint = []byte(`"snoozed"`)
	}
	return report
}

func (a actions) Finish(t *rapid.T) {
	report := a.m.someReport(t)
	accepted := a.m.job(report.Job).report(report, a.m.now)
	if report.Outcome == OutcomeReleased {
		a.m.refused(a.m.Release(a.m.ctx, report.Lease), !accepted, job.ErrLeaseLost)
	} else {
		a.m.refused(a.m.finish(report), !accepted, job.ErrLeaseLost)
	}
}

func (a actions) Renew(t *rapid.T) {
	lease := pickRecent(t, a.m.leases)
	j := a.m.job(lease.Job.ID)
	_, err := a.m.Renew(a.m.ctx, lease.Number, 0)
	if !a.m.refused(err, !j.holds(lease.Number, a.m.now), job.ErrLeaseLost) {
		j.deadline = a.m.now.Add(testLease)
	}
}

func (a actions) Cancel(t *rapid.T) {
	j, force := a.m.someJob(t), rapid.Bool().Draw(t, "force")
	refuse := j.state == job.Succeeded || j.state == job.Expired || j.state == job.Running && !force
	if !a.m.refused(a.m.Cancel(a.m.ctx, j.id, force), refuse, job.ErrWrongState) {
		j.state = job.Cancelled
	}
}

func (a actions) Edit(t *rapid.T) {
	j := a.m.someJob(t)
	edit := Edit{Run: &When{At: a.m.now.Add(pick(t, []time.Duration{2 * time.Second, 0}))}, Queue: pick(t, someQueues), Priority: job.Low, Payload: []byte("33")}
	_, err := a.m.Edit(a.m.ctx, j.id, edit)
	if !a.m.refused(err, j.state != job.Waiting && j.state != job.Dead, job.ErrWrongState) {
		j.runAt, j.queue, j.priority, j.payload = edit.Run.At, edit.Queue, edit.Priority, "33"
	}
}

func (a actions) Replay(t *rapid.T) {
	j := a.m.someJob(t)
	_, err := a.m.Replay(a.m.ctx, j.id)
	if !a.m.refused(err, !j.state.Finished() || j.state == job.Succeeded, job.ErrWrongState) {
		j.state, j.attempts, j.runAt, j.expiresAt = job.Waiting, 0, a.m.now, time.Time{}
		j.begun = true
		a.m.lineUp(j)
	}
}

func (a actions) DeleteTenant(t *rapid.T) {
	m, name := a.m, pick(t, someTenants)
	if rapid.IntRange(0, 2).Draw(t, "seldom") < 2 {
		t.Skip()
	}
	m.ok(m.DeleteTenant(m.ctx, name))
	m.jobs = slices.DeleteFunc(m.jobs, func(j *modelJob) bool { return j.tenant == name })
	m.leases = slices.DeleteFunc(m.leases, func(l job.Lease) bool { return l.Job.Tenant == name })
	m.keys = slices.DeleteFunc(m.keys, func(k modelKey) bool { return k.tenant == name })
	delete(m.limits, name)
}

func (a actions) Check(t *rapid.T) {
	m := a.m
	stored := m.readJobs()
	same(t, "jobs", len(stored), len(m.jobs))
	for _, j := range m.jobs {
		got := stored[j.id]
		if j.overdue(m.now) && got.State == job.Expired { // a claim may notice before the sweeper
			j.state = job.Expired
		}
		same(t, "job",
			fmt.Sprint(got.State, got.Attempts, got.RunAt.UnixMilli(), len(got.Errors), got.Tenant, got.Queue, got.Priority, got.Key, string(got.Payload), string(got.Checkpoint)),
			fmt.Sprint(j.state, j.attempts, j.runAt.UnixMilli(), j.errors, j.tenant, j.queue, j.priority, j.key, j.payload, j.checkpoint))
	}
	same(t, "counts", m.fixture.counts(), m.model.counts(m.now, func(*modelJob) bool { return true }))
	status, err := m.Tenant(m.ctx, someTenants[1])
	m.ok(err)
	same(t, "a tenant's counts", status.Jobs, m.model.counts(m.now, func(j *modelJob) bool { return j.tenant == someTenants[1] }))
	m.ticketed = m.audit()
}

// drain shows that no job has been stranded, and that nothing is left behind for those that are over.
func (m *machine) drain() {
	m.setQueue(job.Default, job.QueueChange{Rate: job.Clear[float64](), Paused: job.Set(false)})
	for _, name := range someTenants {
		m.setTenant(name, job.TenantChange{MaxRunning: job.Set(1), Rate: job.Clear[float64](), Paused: job.Set(false)})
	}
	_, err := m.ChangeTenantDefaults(m.ctx, job.TenantChange{Rate: job.Clear[float64]()})
	m.ok(err)
	m.advance(2 * time.Minute)
	m.fixture.sweep()
	m.advance(time.Second) // a slot may be kept a moment for a worker that has gone
	for leases := m.lease(10, someQueues[1:]...); len(leases) > 0; leases = m.lease(10, someQueues[1:]...) {
		m.succeed(leases...)
	}
	counts := m.fixture.counts()
	same(m.t, "unfinished jobs", counts.Waiting+counts.Running, 0)
	m.advance(2 * time.Minute)
	m.fixture.sweep()
	for _, sh := range m.shards {
		for _, key := range []string{"lanes", "lane-names", "grants", "grant-names", "tickets", "timers", "agenda", "held", "lapses", "receipts", "workers", "calendar", "uniques"} {
			same(m.t, "keys called "+key, m.client.Exists(m.ctx, sh.prefix+key).Val(), 0)
		}
	}
	same(m.t, "lines", len(m.client.Keys(m.ctx, "*:line:*").Val()), 0)
}

// refused checks that a call was refused with code if it should be, and otherwise succeeded.
func (m *machine) refused(err error, should bool, code job.Code) bool {
	m.t.Helper()
	if should && !errors.Is(err, code) {
		m.t.Fatalf("got %v, want %s", err, code)
	} else if !should {
		m.ok(err)
	}
	return should
}

func (m *machine) someJob(t *rapid.T) *modelJob {
	if len(m.focus) > 0 {
		return pick(t, m.focus)
	}
	return pickRecent(t, m.jobs)
}

func pick[T any](t *rapid.T, from []T) T { return rapid.SampledFrom(from).Draw(t, "choice") }

// pickRecent favours the last few, and skips the step if there are none.
func pickRecent[T any](t *rapid.T, from []T) T {
	if len(from) == 0 {
		t.Skip()
	}
	return from[len(from)-1-rapid.IntRange(0, min(len(from)-1, 6)).Draw(t, "back")]
}
