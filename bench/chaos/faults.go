package chaos

import (
	"errors"
	"time"
)

// harm is something to do to the deployment, and how to undo it.
type harm struct {
	what     string
	do, undo func() error
}

// A fault chooses its victim when its turn comes.
type fault func(d *deployment, victim int) harm

const (
	lag     = 150 * time.Millisecond
	forever = time.Hour
)

func faultsOf(g group) []fault {
	switch g {
	case workers:
		return memberFaults(func(d *deployment, victim int) *member { return pick(d.workers, victim) })
	case nodes:
		return append(memberFaults(func(d *deployment, victim int) *member { return &pick(d.nodes, victim).member }),
			func(d *deployment, victim int) harm {
				n := pick(d.nodes, victim)
				return slow("hold back the replies of "+n.name, 0, forever, n.front)
			},
			func(d *deployment, victim int) harm {
				n := pick(d.nodes, victim)
				return slow("hide the sentinels from "+n.name, forever, forever, n.sentinels...)
			})
	case natsServers:
		return []fault{
			func(d *deployment, victim int) harm { return kill(pick(d.nats, victim).process) },
			func(d *deployment, victim int) harm { return freeze(pick(d.nats, victim).process) },
			func(d *deployment, _ int) harm { return cut("cut the routes between the NATS servers", d.routes()...) },
			func(d *deployment, _ int) harm {
				return slow("delay the routes between the NATS servers", lag, lag, d.routes()...)
			},
		}
	default:
		return []fault{
			func(d *deployment, victim int) harm { return kill(pick(d.redis.replicas(), victim).process) },
			func(d *deployment, victim int) harm { return freeze(pick(d.redis.replicas(), victim).process) },
			func(d *deployment, victim int) harm { return kill(pick(d.redis.sentinels, victim).process) },
			func(d *deployment, _ int) harm {
				return slow("delay the links of the primary, "+d.redis.primary.name, lag, lag, d.redis.primary.front)
			},
		}
	}
}

func memberFaults(choose func(*deployment, int) *member) (faults []fault) {
	for _, hurt := range []func(*member) harm{
		func(m *member) harm { return kill(m.process) },
		func(m *member) harm { return freeze(m.process) },
		func(m *member) harm { return cut("cut the links of "+m.name, m.links...) },
		func(m *member) harm { return slow("stall the links of "+m.name, forever, forever, m.links...) },
		func(m *member) harm { return slow("delay the links of "+m.name, lag, lag, m.links...) },
	} {
		faults = append(faults, func(d *deployment, victim int) harm { return hurt(choose(d, victim)) })
	}
	return faults
}

func pick[T any](among []T, victim int) T { return among[victim%len(among)] }

func (d *deployment) routes() (links []*link) {
	for _, server := range d.nats {
		links = append(links, server.route)
	}
	return links
}

func kill(p *process) harm {
	return harm{"kill " + p.name, func() error { p.kill(); return nil }, p.start}
}

func freeze(p *process) harm { return harm{"freeze " + p.name, p.freeze, p.thaw} }

// cut closes the links' connections, and refuses new ones.
func cut(what string, links ...*link) harm {
	return harm{
		what,
		onEach(links, func(l *link) error { l.proxy.Stop(); return nil }),
		onEach(links, func(l *link) error { return l.proxy.Start() }),
	}
}

func slow(what string, requests, replies time.Duration, links ...*link) harm {
	return harm{
		what,
		onEach(links, func(l *link) error { l.delay(requests, replies); return nil }),
		onEach(links, func(l *link) error { l.delay(0, 0); return nil }),
	}
}

func onEach(links []*link, change func(*link) error) func() error {
	return func() (err error) {
		for _, l := range links {
			err = errors.Join(err, change(l))
		}
		return err
	}
}
