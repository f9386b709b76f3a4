package store_test

// The model test's steps for workers and the dispatcher.

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func (a actions) Dispatch(*rapid.T) { a.m.tickets = append(a.m.tickets, a.m.DispatchAll()...) }

func (a actions) Lease(t *rapid.T) {
	m := a.m
	queue := pick(t, someQueues)
	mustStart := m.count(func(j *modelJob) bool { return j.queue == queue && m.mustStart(j) })
	leases := m.LeaseUpTo(pick(t, []int{1, 2, 9}), queue)
	if mustStart > 0 && len(leases) == 0 {
		t.Fatalf("no job started in queue %s, where nothing holds back %d", queue, mustStart)
	}
	m.checkStarted(leases)
}

// mustStart reports whether nothing can hold a job back. Under a rate or a cap, another job's ticket
// or another queue's turn may do so. The tests of limits have those cases.
func (m *machine) mustStart(j *modelJob) bool {
	if !j.ready(m.Now) || m.ticketed[j.id] || !m.allows(j, m.Now) {
		return false
	}
	tenant := m.tenantLimits(j.tenant)
	underRate := tenant.rate != nil || m.queueLimits(j.queue).rate != nil
	sharesCap := tenant.maxRunning != nil && m.synced
	return !underRate && !sharesCap
}

// checkStarted checks that the model lets some jobs start, and starts them there.
func (m *machine) checkStarted(leases []job.Lease) {
	for _, lease := range leases {
		j := m.job(lease.Job.ID)
		startedAt := lease.Job.StartedAt.Time
		if !j.ready(m.Now) {
			m.T.Fatalf("a job that is not waiting, not due or expired started at %v: %+v", m.Now, j)
		}
		if !m.allows(j, startedAt) {
			m.T.Fatalf("a job started at %v against a limit or its serial queue: %+v\njobs ahead: %d\ntenant: %v\nqueue: %v",
				startedAt, j, m.ahead(j), m.tenantLimits(j.tenant), m.queueLimits(j.queue))
		}
		storetest.Above(m.T, "a job's new lease", lease.Number, j.lease)
		storetest.Equal(m.T, "checkpoint", string(lease.Job.Checkpoint), j.checkpoint)
		storetest.Equal(m.T, "payload", string(lease.Job.Payload), j.payload)

		for _, limits := range []*modelLimits{m.ownLimits(j.tenant), m.queueLimits(j.queue)} {
			limits.starts = append(limits.starts, startedAt)
		}
		j.state = job.Running
		j.lease = lease.Number
		j.deadline = startedAt.Add(storetest.LeaseLength)
		j.reported = ""
		j.attempts++
		j.begun = true
		m.leases = append(m.leases, lease)
	}
}

func (m *machine) newSync(session string, free int, claims ...store.Issued) protocol.Sync {
	m.synced = true
	sync := storetest.NewSync(session, free, claims...)
	sync.Queues = allQueues
	return sync
}

// Sync claims and returns tickets of any age, whole or in part.
func (a actions) Sync(t *rapid.T) {
	m := a.m
	sync := m.newSync(pick(t, []string{"one", "two"}), rapid.IntRange(0, 4).Draw(t, "free"))
	for range min(len(m.tickets), rapid.IntRange(0, 3).Draw(t, "tickets")) {
		tickets := pickRecent(t, m.tickets).Tickets
		from := rapid.IntRange(0, len(tickets.Jobs)-1).Draw(t, "from")
		tickets.Jobs = tickets.Jobs[from:]
		if oneIn(t, 4, "return") {
			sync.Returns = append(sync.Returns, tickets)
		} else {
			sync.Claims = append(sync.Claims, tickets)
		}
	}
	var lost []int64
	if len(m.leases) > 0 && rapid.Bool().Draw(t, "reports") {
		report := m.someReport(t)
		sync.Reports = []job.Report{report}
		accepted := m.report(report, m.Now)
		if !accepted && report.Outcome != protocol.OutcomeReleased {
			lost = append(lost, report.Lease)
		}
	}

	synced := m.SendSync(sync)
	storetest.DeepEqual(t, "lost leases", synced.Reply.Lost, lost)
	for _, lease := range synced.Leases {
		if !m.ticketed[lease.Job.ID] {
			t.Fatalf("job %d started with no valid ticket; these had one: %v", lease.Job.ID, m.ticketed)
		}
	}
	m.checkStarted(synced.Leases)
	m.tickets = append(m.tickets, synced.Issued...)

	if rapid.Bool().Draw(t, "repeat") {
		again := m.SendSync(sync)
		storetest.DeepEqual(t, "leases of a repeat", numbersOf(again.Leases), numbersOf(synced.Leases))
		m.tickets = append(m.tickets, again.Issued...)
	}
}

func numbersOf(leases []job.Lease) []int64 {
	var numbers []int64
	for _, lease := range leases {
		numbers = append(numbers, lease.Number)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (m *machine) someReport(t *rapid.T) job.Report {
	lease := pickRecent(t, m.leases)
	outcome := pick(t, []job.Outcome{job.OutcomeFailed, job.OutcomeSucceeded, job.OutcomeSnoozed, protocol.OutcomeReleased})
	report := storetest.ReportOf(lease, outcome)
	report.RetryIn = new(job.Duration(0))
	switch outcome {
	case job.OutcomeFailed:
		report.Permanent = rapid.Bool().Draw(t, "permanent")
	case job.OutcomeSnoozed:
		report.Checkpoint = []byte(`"snoozed"`)
	}
	return report
}

func (a actions) Finish(t *rapid.T) {
	m := a.m
	report := m.someReport(t)
	accepted := m.report(report, m.Now)
	if report.Outcome == protocol.OutcomeReleased {
		m.expect(m.Release(m.Ctx, report.Lease), accepted, job.ErrLeaseLost)
	} else {
		m.expect(m.TryReport(report), accepted, job.ErrLeaseLost)
	}
}

func (a actions) Renew(t *rapid.T) {
	m := a.m
	lease := pickRecent(t, m.leases)
	j := m.job(lease.Job.ID)
	valid := j.holds(lease.Number, m.Now)
	m.expect(storetest.ErrorOf(m.Renew(m.Ctx, lease.Number, 0)), valid, job.ErrLeaseLost)
	if valid {
		j.deadline = m.Now.Add(storetest.LeaseLength)
	}
}

func (a actions) Save(t *rapid.T) {
	m := a.m
	lease := pickRecent(t, m.leases)
	checkpoint := pick(t, []string{"1", `{"row":2}`})
	j := m.job(lease.Job.ID)
	valid := j.holds(lease.Number, m.Now)
	m.expect(save(m.Fixture, lease, 0, job.Save{Checkpoint: []byte(checkpoint)}), valid, job.ErrLeaseLost)
	if valid {
		j.deadline = m.Now.Add(storetest.LeaseLength)
		j.checkpoint = checkpoint
	}
}
