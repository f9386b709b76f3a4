package store_test

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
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
		m.SetQueue(job.Default, job.QueueChange{Rate: change.Rate, Burst: change.Burst, Paused: change.Paused})
		return
	}
	change.MaxRunning, change.MaxWaiting = maybe(t, &limits.maxRunning, 1, 2, 0), maybe(t, &limits.maxWaiting, 4)
	if name != "" {
		m.SetTenant(name, change)
		return
	}
	_, err := m.ChangeTenantDefaults(m.Ctx, change)
	m.Must(err)
	m.Fixture.SweepAll() // as it has begun to
	m.model.sweep(m.Now)
}

// crowd submits jobs of one tenant that are due now in the default queue.
func (m *machine) crowd(t *rapid.T, tenant string) {
	m.submitSome(t, func(s *store.Submission) {
		s.Tenant, s.Queue, s.Key, s.Run.At = tenant, job.Default, "", m.Now
		s.Serial, s.Unique = "", job.Uniqueness{}
	})
}

// Rush asks for more jobs than a slow rate allows.
func (a actions) Rush(t *rapid.T) {
	m, name := a.m, pick(t, someTenants)
	limits := m.own(name)
	limits.rate, limits.starts = new(0.5), nil
	m.SetTenant(name, job.TenantChange{Rate: job.Set(0.5), Burst: job.Set(modelBurst)})
	m.crowd(t, name)
	m.crowd(t, name)
	m.granted(m.LeaseUpTo(9)...)
	limits.rate, limits.starts = nil, nil
	m.SetTenant(name, job.TenantChange{Rate: job.Clear[float64]()})
}

// Race changes things between the issue of fresh tickets and their claim.
func (a actions) Race(t *rapid.T) {
	m := a.m
	sync := func(claims ...store.Issued) storetest.Synced {
		sync := storetest.NewSync("racer", 50, claims...)
		sync.Queues, m.synced = someQueues[1:], true
		return m.SendSync(sync)
	}
	pause := func(paused bool) {
		m.own("queue default").paused = &paused
		m.SetQueue(job.Default, job.QueueChange{Paused: job.Set(paused)})
	}
	pause(false)
	m.crowd(t, pick(t, someTenants))
	issued := append(m.DispatchAll(), sync().Issued...)
	for _, tickets := range issued {
		m.focus = append(m.focus, m.job(tickets.Jobs[0]))
	}
	pick(t, []func(*rapid.T){a.Edit, func(*rapid.T) { pause(true) }, a.Limit, a.Cancel, a.Wait})(t)
	m.focus = nil
	a.Check(t)
	synced := sync(issued...)
	for _, grant := range synced.Leases {
		m.granted(grant)
	}
	m.tickets = slices.Concat(m.tickets, issued, synced.Issued)
}
