package store

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/ninesharp/ninesharp/api/job"
)

// maybe changes a setting, to one of some values or to none, or leaves it.
func maybe[T any](t *rapid.T, inModel **T, values ...T) job.Setting[T] {
	switch rapid.IntRange(0, 2).Draw(t, "change") {
	case 2:
		*inModel = nil
		return job.Clear[T]()
	case 1:
		*inModel = new(pick(t, values))
		return job.Set(**inModel)
	}
	return job.Setting[T]{}
}

func (a actions) Limit(t *rapid.T) {
	m, name := a.m, pick(t, slices.Concat([]string{"queue default", ""}, someTenants))
	limits := m.own(name)
	change := job.TenantChange{Rate: maybe(t, &limits.rate, 0.5, 200), Burst: job.Set(modelBurst), Paused: maybe(t, &limits.paused, true, false)}
	for other, limits := range m.limits {
		if !change.Rate.IsZero() && (other == name || name == "") {
			limits.starts = nil
		}
	}
	if name == "queue default" {
		m.setQueue(job.Default, job.QueueChange{Rate: change.Rate, Burst: change.Burst, Paused: change.Paused})
		return
	}
	change.MaxRunning, change.MaxWaiting = maybe(t, &limits.maxRunning, 1, 2, 0), maybe(t, &limits.maxWaiting, 4)
	if name != "" {
		m.setTenant(name, change)
		return
	}
	_, err := m.ChangeTenantDefaults(m.ctx, change)
	m.ok(err)
	m.fixture.sweep() // as it has begun to
	m.model.sweep(m.now)
}

// crowd submits jobs of one tenant that are due now in the default queue.
func (m *machine) crowd(t *rapid.T, tenant string) {
	m.submitSome(t, func(s *Submission) {
		s.Tenant, s.Queue, s.Key, s.Run.At = tenant, job.Default, "", m.now
		s.Serial, s.Unique = "", job.Uniqueness{}
	})
}

// Rush asks for more jobs than a slow rate allows.
func (a actions) Rush(t *rapid.T) {
	m, name := a.m, pick(t, someTenants)
	limits := m.own(name)
	limits.rate, limits.starts = new(0.5), nil
	m.setTenant(name, job.TenantChange{Rate: job.Set(0.5), Burst: job.Set(modelBurst)})
	m.crowd(t, name)
	m.crowd(t, name)
	m.granted(m.lease(9)...)
	limits.rate, limits.starts = nil, nil
	m.setTenant(name, job.TenantChange{Rate: job.Clear[float64]()})
}

// Race changes things between the issue of fresh tickets and their claim.
func (a actions) Race(t *rapid.T) {
	m := a.m
	sync := func(claims ...Tickets) Synced {
		sync := syncOf("racer", 50, claims...)
		sync.Queues, m.synced = someQueues[1:], true
		return m.sync(sync)
	}
	pause := func(paused bool) {
		m.own("queue default").paused = &paused
		m.setQueue(job.Default, job.QueueChange{Paused: job.Set(paused)})
	}
	pause(false)
	m.crowd(t, pick(t, someTenants))
	issued := append(m.dispatch(), sync().Issued...)
	for _, tickets := range issued {
		m.focus = append(m.focus, m.job(tickets.Jobs[0]))
	}
	pick(t, []func(*rapid.T){a.Edit, func(*rapid.T) { pause(true) }, a.Limit, a.Cancel, a.Wait})(t)
	m.focus = nil
	a.Check(t)
	synced := sync(issued...)
	for _, grant := range synced.Grants {
		m.granted(grant.Lease)
	}
	m.tickets = slices.Concat(m.tickets, issued, synced.Issued)
}
