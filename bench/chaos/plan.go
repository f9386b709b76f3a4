package chaos

import (
	"math/rand/v2"
	"time"
)

// A group has at most one fault at a time, which is what three zones are meant to survive. Groups overlap.
type group string

const (
	workers      group = "workers"
	nodes        group = "nodes"
	natsServers  group = "NATS servers"
	redisServers group = "Redis servers"
)

// step is one fault of a plan.
type step struct {
	group group
	// kind is an index into the group's faults, or else into the failovers.
	kind     int
	failover bool
	// alone keeps every other fault away, so that the recovery can be timed.
	alone bool
	// victim chooses among a group's members, by its remainder.
	victim int
	// It strikes gap after the one before, if its group is whole by then, and lasts for hold.
	gap, hold time.Duration
}

// plan spreads the failovers evenly among the faults. It depends on nothing but its arguments.
func plan(seed uint64, faults, failovers int) []step {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	// Every kind comes up before any comes again.
	decks := map[group][]int{}
	draw := func(g group) int {
		if len(decks[g]) == 0 {
			decks[g] = random.Perm(len(faultsOf(g)))
		}
		kind := decks[g][0]
		decks[g] = decks[g][1:]
		return kind
	}
	turns := []group{workers, nodes, natsServers, workers, nodes, redisServers}

	steps, promotions := make([]step, faults), 0
	for i := range steps {
		s := step{victim: random.IntN(1 << 16), gap: between(time.Second/2, 5*time.Second/2), hold: between(time.Second, 5*time.Second)}
		if s.failover = i*failovers%faults < failovers; s.failover {
			round, kind := promotions/len(failoverKinds()), promotions%len(failoverKinds())
			s.group, s.kind, s.alone = redisServers, kind, (round+kind)%2 == 0
			promotions++
		} else {
			s.group = turns[(i-promotions)%len(turns)]
			s.kind = draw(s.group)
		}
		steps[i] = s
	}
	return steps
}

// length is a low guess at how long a plan takes, by which the load is paced.
func length(steps []step) (total time.Duration) {
	for _, s := range steps {
		if total += s.gap + s.hold/5; s.alone {
			total += 8 * time.Second
		}
	}
	return total
}
