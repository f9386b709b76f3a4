package store_test

// The model test's steps for limits.

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

// someSetting sets a limit to one of some values, clears it or leaves it, and does the same in the model.
func someSetting[T any](t *rapid.T, inModel **T, values ...T) job.Setting[T] {
	const set, unset = 1, 2
	switch rapid.IntRange(0, 2).Draw(t, "change") {
	case set:
		value := pick(t, values)
		*inModel = &value
		return job.Set(value)
	case unset:
		*inModel = nil
		return job.Clear[T]()
	}
	return job.Setting[T]{}
}

// Limit changes the limits of the default queue, the tenant defaults or a tenant.
func (a actions) Limit(t *rapid.T) {
	m := a.m
	name := pick(t, slices.Concat([]string{queuePrefix + job.Default, tenantDefaults}, someTenants))
	limits := m.ownLimits(name)
	rate := someSetting(t, &limits.rate, 0.5, 200)
	paused := someSetting(t, &limits.paused, true, false)
	if !rate.IsZero() {
		m.forgetStarts(name)
	}
	if name == queuePrefix+job.Default {
		m.SetQueue(job.Default, job.QueueChange{Rate: rate, Burst: job.Set(modelBurst), Paused: paused})
		return
	}

	change := job.TenantChange{Rate: rate, Burst: job.Set(modelBurst), Paused: paused}
	change.MaxRunning = someSetting(t, &limits.maxRunning, 1, 2, 0)
	change.MaxWaiting = someSetting(t, &limits.maxWaiting, 4)
	if name != tenantDefaults {
		m.SetTenant(name, change)
		return
	}
	m.SetTenantDefaults(change)
	a.Sweep(t) // a change of the defaults begins a sweep, so finish it
}

// submitDue submits plain jobs of one tenant that are due now in the default queue.
func (m *machine) submitDue(t *rapid.T, tenant string) {
	notUnique := func(s *store.Submission) { s.Unique = job.Uniqueness{} }
	m.submitSome(t, storetest.Tenant(tenant), storetest.Queue(job.Default), storetest.RunAt(m.Now), storetest.Key(""), storetest.Serial(""), notUnique)
}

// Rush asks for more jobs than a slow rate allows.
func (a actions) Rush(t *rapid.T) {
	m := a.m
	name := pick(t, someTenants)
	m.SetTenant(name, job.TenantChange{Rate: job.Set(0.5), Burst: job.Set(modelBurst)})
	m.ownLimits(name).rate = new(0.5)
	m.forgetStarts(name)

	m.submitDue(t, name)
	m.submitDue(t, name)
	m.checkStarted(m.LeaseUpTo(9))

	m.SetTenant(name, job.TenantChange{Rate: job.Clear[float64]()})
	m.ownLimits(name).rate = nil
	m.forgetStarts(name)
}

// Race changes things between the issue of new tickets and their claim.
func (a actions) Race(t *rapid.T) {
	m := a.m
	setPaused := func(paused bool) {
		m.queueLimits(job.Default).paused = &paused
		m.SetQueue(job.Default, job.QueueChange{Paused: job.Set(paused)})
	}
	setPaused(false)
	m.submitDue(t, pick(t, someTenants))
	issued := m.DispatchAll()
	issued = append(issued, m.SendSync(m.newSync("racer", 50)).Issued...)

	for _, tickets := range issued {
		m.focus = append(m.focus, m.job(tickets.Jobs[0]))
	}
	pause := func(*rapid.T) { setPaused(true) }
	interfere := pick(t, []func(*rapid.T){a.Edit, pause, a.Limit, a.Cancel, a.Wait})
	interfere(t)
	m.focus = nil
	a.Check(t)

	synced := m.SendSync(m.newSync("racer", 50, issued...))
	m.checkStarted(synced.Leases)
	m.tickets = slices.Concat(m.tickets, issued, synced.Issued)
}
