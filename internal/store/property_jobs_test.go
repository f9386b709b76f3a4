package store_test

// The model test's steps for producers, operators and time.

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func (a actions) Submit(t *rapid.T) { a.m.submitSome(t) }

// QueueUp submits jobs that are all in one serial queue.
func (a actions) QueueUp(t *rapid.T) {
	a.m.submitSome(t, storetest.Tenant(someTenants[0]), storetest.Queue(job.Default), storetest.Serial("account"))
}

// submitSome submits a few jobs that are random but for the options.
func (m *machine) submitSome(t *rapid.T, options ...storetest.Option) {
	for range rapid.IntRange(2, 5).Draw(t, "jobs") {
		s := m.someSubmission(t)
		for _, option := range options {
			option(&s)
		}
		if oneIn(t, 5, "expires") {
			s.Expiry = &store.When{After: 5 * time.Second}
		}
		answers, err := m.Submit(m.Ctx, []store.Submission{s})
		m.Must(err)
		m.checkSubmitted(s, answers[0])
	}
}

func (m *machine) someSubmission(t *rapid.T) store.Submission {
	s := storetest.Submission()
	s.Tenant = pick(t, someTenants)
	s.Queue = pick(t, someQueues)
	s.Priority = pick(t, []job.Priority{job.High, job.Normal, job.Low})
	s.Run.At = m.Now.Add(pick(t, []time.Duration{0, 0, -time.Hour, time.Second, 15 * time.Second}))
	s.Payload = []byte(pick(t, []string{"1", "2"}))
	s.Key = pick(t, []string{"", "", "", "k", `"\`})
	s.MaxAttempts = pick(t, []int{1, 2, 20})
	s.Serial = pick(t, []string{"", "", "", "account", "@"})
	s.Unique = pick(t, []job.Uniqueness{{}, {}, {}, {Key: "u", OnConflict: job.Keep}, {Key: "u", OnConflict: job.Replace}})
	return s
}

// checkSubmitted checks the store's answer to a submission, and applies it to the model.
func (m *machine) checkSubmitted(s store.Submission, answer store.Submitted) {
	j := newModelJob(s)
	firstUse := m.firstUseOfKey(s)
	holder := m.holder(s)
	if holder != nil && holder.overdue(m.Now) {
		holder.state = job.Expired
		holder = nil
	}
	maxWaiting := m.tenantLimits(s.Tenant).maxWaiting

	switch {
	case firstUse != nil && firstUse.payload == j.payload:
		storetest.Equal(m.T, "a repeat of a key", answer, store.Submitted{ID: firstUse.id, Duplicate: true})
	case firstUse != nil:
		storetest.ErrorIs(m.T, "a key with another payload", answer.Err, job.ErrKeyConflict)
	case holder != nil:
		storetest.Equal(m.T, "a submit with a unique key that is held", answer, store.Submitted{ID: holder.id, Duplicate: true})
		if s.Unique.OnConflict == job.Replace {
			holder.replace(j, m.Now)
		}
	case maxWaiting != nil && m.countIn(s.Tenant, job.Waiting) >= *maxWaiting:
		storetest.ErrorIs(m.T, "a submit to a full tenant", answer.Err, job.ErrTenantFull)
	default:
		storetest.Equal(m.T, "a new job", answer, store.Submitted{ID: answer.ID, RunAt: answer.RunAt})
		j.id = answer.ID
		m.joinSerialQueue(j)
		m.jobs = append(m.jobs, j)
	}
	if answer.Err == nil {
		m.keys = append(m.keys, modelKey{tenant: s.Tenant, key: s.Key, payload: j.payload, id: answer.ID})
	}
}

func (a actions) Wait(t *rapid.T) {
	a.m.Advance(pick(t, []time.Duration{time.Millisecond, time.Second, time.Second, 3 * time.Second, storetest.LeaseLength}))
}

func (a actions) Sweep(*rapid.T) {
	a.m.SweepAll()
	a.m.sweep(a.m.Now, func(j *modelJob) time.Time {
		runAt := a.m.Job(j.id).RunAt.Time
		storetest.AtLeast(a.m.T, "the wait after a repeated expiry", runAt.Sub(a.m.Now), 0)
		storetest.AtMost(a.m.T, "the wait after a repeated expiry", runAt.Sub(a.m.Now), time.Second<<j.expiries+time.Millisecond)
		return runAt
	})
}

func (a actions) Cancel(t *rapid.T) {
	m := a.m
	j := m.someJob(t)
	force := rapid.Bool().Draw(t, "force")
	allowed := j.isIn(job.Waiting, job.Dead, job.Cancelled) || (j.state == job.Running && force)
	m.expect(m.Cancel(m.Ctx, j.id, force), allowed, job.ErrWrongState)
	if allowed {
		m.stop(j, m.Now)
		j.state = job.Cancelled
	}
}

func (a actions) Edit(t *rapid.T) {
	m := a.m
	j := m.someJob(t)
	runAt := m.Now.Add(pick(t, []time.Duration{2 * time.Second, 0}))
	edit := store.Edit{Run: &store.When{At: runAt}, Queue: pick(t, someQueues), Priority: job.Low, Payload: []byte("33")}
	allowed := j.isIn(job.Waiting, job.Dead)
	m.expect(storetest.ErrorOf(m.Edit(m.Ctx, j.id, edit)), allowed, job.ErrWrongState)
	if allowed {
		j.putOffExpiry(runAt.Sub(j.runAt))
		j.runAt = runAt
		j.queue = edit.Queue
		j.priority = edit.Priority
		j.payload = string(edit.Payload)
	}
}

func (a actions) Replay(t *rapid.T) {
	m := a.m
	j := m.someJob(t)
	allowed := j.isIn(job.Dead, job.Cancelled, job.Expired)
	m.expect(storetest.ErrorOf(m.Replay(m.Ctx, j.id)), allowed, job.ErrWrongState)
	if allowed {
		j.state = job.Waiting
		j.attempts = 0
		j.expiries = 0
		j.runAt = m.Now
		j.expiresAt = time.Time{}
		j.begun = true
		m.joinSerialQueue(j)
	}
}

func (a actions) DeleteTenant(t *rapid.T) {
	m := a.m
	name := pick(t, someTenants)
	if !oneIn(t, 3, "seldom") {
		t.Skip()
	}
	m.Must(m.DeleteTenant(m.Ctx, name))
	for _, j := range m.jobs {
		if j.tenant == name {
			m.stop(j, m.Now)
		}
	}
	m.jobs = slices.DeleteFunc(m.jobs, func(j *modelJob) bool { return j.tenant == name })
	m.leases = slices.DeleteFunc(m.leases, func(l job.Lease) bool { return l.Job.Tenant == name })
	m.keys = slices.DeleteFunc(m.keys, func(k modelKey) bool { return k.tenant == name })
	delete(m.limits, name)
}
