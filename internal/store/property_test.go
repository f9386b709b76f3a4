package store_test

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
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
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
			config := store.Config{URL: url, Namespace: store.NewToken(), Shards: rapid.SampledFrom([]int{1, 1, 3}).Draw(t, "shards")}
			start := time.Date(2030, 1, 2, 9, 0, 0, 0, time.UTC)
			m := &machine{Fixture: storetest.NewAt(t, config, start)}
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
	*storetest.Fixture
	model
	tickets  []store.Issued // every one ever issued
	ticketed map[int64]bool
	synced   bool
	focus    []*modelJob // if set, the jobs that steps choose from
}

// actions has the machine's steps as its only exported methods.
type actions struct{ m *machine }

func (m *machine) close() {
	m.Must(m.Redis().FlushAll(m.Ctx).Err())
	m.Close()
}

func (a actions) Submit(t *rapid.T) { a.m.submitSome(t, func(*store.Submission) {}) }

func (m *machine) submitSome(t *rapid.T, change func(*store.Submission)) {
	for range rapid.IntRange(2, 5).Draw(t, "jobs") {
		s := storetest.Submission(storetest.Tenant(pick(t, someTenants)), storetest.Queue(pick(t, someQueues)), storetest.Priority(pick(t, []job.Priority{job.High, job.Normal, job.Low})),
			storetest.RunAt(m.Now.Add(pick(t, []time.Duration{0, 0, -time.Hour, time.Second, 15 * time.Second}))))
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
			s.Expiry, j.expiresAt = &store.When{After: 5 * time.Second}, j.runAt.Add(5*time.Second)
		}
		answers, err := m.Submit(m.Ctx, []store.Submission{s})
		m.Must(err)
		m.submitted(s, j, answers[0])
	}
}

func (m *machine) submitted(s store.Submission, j *modelJob, answer store.Submitted) {
	first := slices.IndexFunc(m.keys, func(k modelKey) bool { return s.Key != "" && k.key == s.Key && k.tenant == s.Tenant })
	holder := m.holder(s)
	if holder != nil && holder.overdue(m.Now) {
		holder.state, holder = job.Expired, nil
	}
	switch full := m.tenantLimits(s.Tenant).maxWaiting; {
	case first >= 0 && m.keys[first].payload == j.payload:
		storetest.Equal(m.T, "duplicate", answer, store.Submitted{ID: m.keys[first].id, Duplicate: true})
	case first >= 0:
		m.refused(answer.Err, true, job.ErrKeyConflict)
	case holder != nil:
		storetest.Equal(m.T, "merged", answer, store.Submitted{ID: holder.id, Duplicate: true})
		if s.Unique.OnConflict == job.Replace {
			holder.payload, holder.runAt, holder.expiresAt = j.payload, j.runAt, cmp.Or(j.expiresAt, holder.expiresAt)
		}
	case full != nil && m.has(s.Tenant, job.Waiting) >= *full:
		m.refused(answer.Err, true, job.ErrTenantFull)
	default:
		m.Must(answer.Err)
		storetest.Equal(m.T, "duplicate", answer.Duplicate, false)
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
	a.m.submitSome(t, func(s *store.Submission) { s.Tenant, s.Queue, s.Serial = someTenants[0], job.Default, "account" })
}

func (a actions) Save(t *rapid.T) {
	lease, checkpoint := pickRecent(t, a.m.leases), pick(t, []string{"1", `{"row":2}`})
	j := a.m.job(lease.Job.ID)
	_, err := a.m.Save(a.m.Ctx, protocol.Save{Lease: lease.Number, Save: job.Save{Checkpoint: []byte(checkpoint)}})
	if !a.m.refused(err, !j.holds(lease.Number, a.m.Now), job.ErrLeaseLost) {
		j.deadline, j.checkpoint = a.m.Now.Add(storetest.LeaseLength), checkpoint
	}
}

func (a actions) Wait(t *rapid.T) {
	a.m.Advance(pick(t, []time.Duration{time.Millisecond, time.Second, time.Second, 3 * time.Second, storetest.LeaseLength}))
}

func (a actions) Sweep(*rapid.T) {
	a.m.Fixture.SweepAll()
	a.m.model.sweep(a.m.Now)
}

func (a actions) Dispatch(*rapid.T) { a.m.tickets = append(a.m.tickets, a.m.DispatchAll()...) }

func (a actions) Lease(t *rapid.T) {
	m, name := a.m, pick(t, someQueues)
	// A job must start if nothing holds it back. Where a rate or a cap is in play, so may a ticket
	// or another queue's turn; the tests of limits have those cases.
	unhindered := m.count(func(j *modelJob) bool {
		limits := m.tenantLimits(j.tenant)
		return j.queue == name && j.due(m.Now) && !j.overdue(m.Now) && !m.ticketed[j.id] && m.allows(j, m.Now) &&
			limits.rate == nil && m.own("queue "+name).rate == nil && (limits.maxRunning == nil || !m.synced)
	})
	leases := m.LeaseUpTo(pick(t, []int{1, 2, 9}), name)
	storetest.Equal(t, "a job starts if it can", len(leases) > 0 || unhindered == 0, true)
	m.granted(leases...)
}

// Sync claims and returns tickets of any age, whole or in part.
func (a actions) Sync(t *rapid.T) {
	m := a.m
	sync := storetest.NewSync(pick(t, []string{"one", "two"}), rapid.IntRange(0, 4).Draw(t, "free"))
	sync.Queues, m.synced = someQueues[1:], true
	for range min(len(m.tickets), rapid.IntRange(0, 3).Draw(t, "tickets")) {
		tickets := pickRecent(t, m.tickets)
		tickets.Jobs = tickets.Jobs[rapid.IntRange(0, len(tickets.Jobs)-1).Draw(t, "from"):]
		if rapid.IntRange(0, 3).Draw(t, "return") == 3 {
			sync.Returns = append(sync.Returns, tickets.Tickets)
		} else {
			sync.Claims = append(sync.Claims, tickets.Tickets)
		}
	}
	var lost []int64
	if len(m.leases) > 0 && rapid.Bool().Draw(t, "reports") {
		report := m.someReport(t)
		sync.Reports = []job.Report{report}
		if !m.job(report.Job).report(report, m.Now) && report.Outcome != protocol.OutcomeReleased {
			lost = append(lost, report.Lease)
		}
	}
	synced := m.SendSync(sync)
	storetest.Equal(t, "lost", fmt.Sprint(synced.Reply.Lost), fmt.Sprint(lost))
	for _, grant := range synced.Leases {
		storetest.Equal(t, "the job had a ticket", m.ticketed[grant.Job.ID], true)
		m.granted(grant)
	}
	m.tickets = append(m.tickets, synced.Issued...)
	if rapid.Bool().Draw(t, "repeat") {
		again := m.SendSync(sync)
		storetest.Equal(t, "leases of a repeat", fmt.Sprint(numbersOf(again.Leases)), fmt.Sprint(numbersOf(synced.Leases)))
		m.tickets = append(m.tickets, again.Issued...)
	}
}

func numbersOf(grants []job.Lease) (numbers []int64) {
	for _, grant := range grants {
		numbers = append(numbers, grant.Number)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (m *machine) granted(leases ...job.Lease) {
	for _, lease := range leases {
		j := m.job(lease.Job.ID)
		storetest.Equal(m.T, "the job was waiting, due and not expired", j.due(m.Now) && !j.overdue(m.Now), true)
		storetest.Equal(m.T, "the lease is the job's highest", lease.Number > j.lease, true)
		storetest.Equal(m.T, "the limits allow it", m.allows(j, lease.Job.StartedAt.Time), true)
		for _, limits := range []*modelLimits{m.own(j.tenant), m.own("queue " + j.queue)} {
			limits.starts = append(limits.starts, lease.Job.StartedAt.Time)
		}
		j.state, j.lease, j.deadline, j.reported = job.Running, lease.Number, lease.Job.StartedAt.Add(storetest.LeaseLength), ""
		j.attempts++
		j.begun = true
		storetest.Equal(m.T, "checkpoint", string(lease.Job.Checkpoint), j.checkpoint)
		storetest.Equal(m.T, "payload", string(lease.Job.Payload), j.payload)
		m.leases = append(m.leases, lease)
	}
}

func (m *machine) someReport(t *rapid.T) job.Report {
	report := storetest.ReportOf(pickRecent(t, m.leases), pick(t, []job.Outcome{job.OutcomeFailed, job.OutcomeSucceeded, job.OutcomeSnoozed, protocol.OutcomeReleased}))
	report.RetryIn = new(job.Duration(0))
	report.Permanent = report.Outcome == job.OutcomeFailed && rapid.Bool().Draw(t, "permanent")
	if report.Outcome == job.OutcomeSnoozed {
		report.Checkpoint = []byte(`"snoozed"`)
	}
	return report
}

func (a actions) Finish(t *rapid.T) {
	report := a.m.someReport(t)
	accepted := a.m.job(report.Job).report(report, a.m.Now)
	if report.Outcome == protocol.OutcomeReleased {
		a.m.refused(a.m.Release(a.m.Ctx, report.Lease), !accepted, job.ErrLeaseLost)
	} else {
		a.m.refused(a.m.TryReport(report), !accepted, job.ErrLeaseLost)
	}
}

func (a actions) Renew(t *rapid.T) {
	lease := pickRecent(t, a.m.leases)
	j := a.m.job(lease.Job.ID)
	_, err := a.m.Renew(a.m.Ctx, lease.Number, 0)
	if !a.m.refused(err, !j.holds(lease.Number, a.m.Now), job.ErrLeaseLost) {
		j.deadline = a.m.Now.Add(storetest.LeaseLength)
	}
}

func (a actions) Cancel(t *rapid.T) {
	j, force := a.m.someJob(t), rapid.Bool().Draw(t, "force")
	refuse := j.state == job.Succeeded || j.state == job.Expired || j.state == job.Running && !force
	if !a.m.refused(a.m.Cancel(a.m.Ctx, j.id, force), refuse, job.ErrWrongState) {
		j.state = job.Cancelled
	}
}

func (a actions) Edit(t *rapid.T) {
	j := a.m.someJob(t)
	edit := store.Edit{Run: &store.When{At: a.m.Now.Add(pick(t, []time.Duration{2 * time.Second, 0}))}, Queue: pick(t, someQueues), Priority: job.Low, Payload: []byte("33")}
	_, err := a.m.Edit(a.m.Ctx, j.id, edit)
	if !a.m.refused(err, j.state != job.Waiting && j.state != job.Dead, job.ErrWrongState) {
		j.runAt, j.queue, j.priority, j.payload = edit.Run.At, edit.Queue, edit.Priority, "33"
	}
}

func (a actions) Replay(t *rapid.T) {
	j := a.m.someJob(t)
	_, err := a.m.Replay(a.m.Ctx, j.id)
	if !a.m.refused(err, !j.state.Finished() || j.state == job.Succeeded, job.ErrWrongState) {
		j.state, j.attempts, j.runAt, j.expiresAt = job.Waiting, 0, a.m.Now, time.Time{}
		j.begun = true
		a.m.lineUp(j)
	}
}

func (a actions) DeleteTenant(t *rapid.T) {
	m, name := a.m, pick(t, someTenants)
	if rapid.IntRange(0, 2).Draw(t, "seldom") < 2 {
		t.Skip()
	}
	m.Must(m.DeleteTenant(m.Ctx, name))
	m.jobs = slices.DeleteFunc(m.jobs, func(j *modelJob) bool { return j.tenant == name })
	m.leases = slices.DeleteFunc(m.leases, func(l job.Lease) bool { return l.Job.Tenant == name })
	m.keys = slices.DeleteFunc(m.keys, func(k modelKey) bool { return k.tenant == name })
	delete(m.limits, name)
}

func (a actions) Check(t *rapid.T) {
	m := a.m
	stored := m.ReadJobs()
	storetest.Equal(t, "jobs", len(stored), len(m.jobs))
	for _, j := range m.jobs {
		got := stored[j.id]
		if j.overdue(m.Now) && got.State == job.Expired { // a claim may notice before the sweeper
			j.state = job.Expired
		}
		storetest.Equal(t, "job",
			fmt.Sprint(got.State, got.Attempts, got.RunAt.UnixMilli(), len(got.Errors), got.Tenant, got.Queue, got.Priority, got.Key, string(got.Payload), string(got.Checkpoint)),
			fmt.Sprint(j.state, j.attempts, j.runAt.UnixMilli(), j.errors, j.tenant, j.queue, j.priority, j.key, j.payload, j.checkpoint))
	}
	storetest.Equal(t, "counts", m.Fixture.Counts(), m.model.counts(m.Now, func(*modelJob) bool { return true }))
	status, err := m.Tenant(m.Ctx, someTenants[1])
	m.Must(err)
	storetest.Equal(t, "a tenant's counts", status.Jobs, m.model.counts(m.Now, func(j *modelJob) bool { return j.tenant == someTenants[1] }))
	m.ticketed = m.Audit()
}

// drain shows that no job has been stranded, and that nothing is left behind for those that are over.
func (m *machine) drain() {
	m.SetQueue(job.Default, job.QueueChange{Rate: job.Clear[float64](), Paused: job.Set(false)})
	for _, name := range someTenants {
		m.SetTenant(name, job.TenantChange{MaxRunning: job.Set(1), Rate: job.Clear[float64](), Paused: job.Set(false)})
	}
	_, err := m.ChangeTenantDefaults(m.Ctx, job.TenantChange{Rate: job.Clear[float64]()})
	m.Must(err)
	m.Advance(2 * time.Minute)
	m.Fixture.SweepAll()
	m.Advance(time.Second) // a slot may be kept a moment for a worker that has gone
	for leases := m.LeaseUpTo(10, someQueues[1:]...); len(leases) > 0; leases = m.LeaseUpTo(10, someQueues[1:]...) {
		m.Succeed(leases...)
	}
	counts := m.Fixture.Counts()
	storetest.Equal(m.T, "unfinished jobs", counts.Waiting+counts.Running, 0)
	m.Advance(2 * time.Minute)
	m.Fixture.SweepAll()
	storetest.Empty(m.T, "keys of unfinished jobs", m.UnfinishedJobKeys())
}

// refused checks that a call was refused with code if it should be, and otherwise succeeded.
func (m *machine) refused(err error, should bool, code job.Code) bool {
	m.T.Helper()
	if should && !errors.Is(err, code) {
		m.T.Fatalf("got %v, want %s", err, code)
	} else if !should {
		m.Must(err)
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
