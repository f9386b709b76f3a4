package storetest

import (
	"math/rand/v2"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
)

// SyncBytes is the size of reply that a fixture's syncs allow.
const SyncBytes = 1 << 20

// Synced is all that a sync did.
type Synced struct {
	// Leases have only their numbers and jobs. Reply has them whole.
	Leases []job.Lease
	Issued []store.Issued
	Reply  protocol.Synced
}

// NewSync returns a new sync of a JetStream worker of the default queue.
func NewSync(session string, free int, claims ...store.Issued) protocol.Sync {
	return protocol.Sync{
		Session: session, Sequence: rand.Int64(), Worker: session, Queues: []string{job.Default},
		Slots: max(1, free), Free: free, Lease: LeaseLength, Claims: TicketsOf(claims),
	}
}

// SendSync applies a sync.
func (f *Fixture) SendSync(sync protocol.Sync) Synced {
	f.T.Helper()
	reply, issued, err := f.Sync(sync, SyncBytes)
	f.Must(err)
	synced := Synced{Issued: issued, Reply: reply}
	for _, lease := range reply.Leases {
		synced.Leases = append(synced.Leases, job.Lease{Number: lease.Number, Job: lease.Job})
	}
	return synced
}

// OfferSlots reports a worker's free slots, and returns the tickets issued for them.
func (f *Fixture) OfferSlots(session string, free int) []store.Issued {
	f.T.Helper()
	return f.SendSync(NewSync(session, free)).Issued
}

// Claim redeems tickets for a worker with so many free slots, and returns its leases.
func (f *Fixture) Claim(session string, free int, tickets ...store.Issued) []job.Lease {
	f.T.Helper()
	return f.SendSync(NewSync(session, free, tickets...)).Leases
}

// OfferAndClaim starts jobs as a JetStream worker does, in two syncs.
func (f *Fixture) OfferAndClaim(session string, free int) []job.Lease {
	f.T.Helper()
	return f.Claim(session, free, f.OfferSlots(session, free)...)
}

// DispatchAll dispatches in each shard until there is nothing more to do, and returns the tickets.
func (f *Fixture) DispatchAll() []store.Issued {
	f.T.Helper()
	var all []store.Issued
	for _, sh := range f.Shards() {
		for {
			issued, next, err := sh.Dispatch(f.Ctx, 0)
			f.Must(err)
			all = append(all, issued...)
			if next > 0 {
				break
			}
		}
	}
	return all
}

// TicketsOf returns tickets as a worker receives them.
func TicketsOf(issued []store.Issued) []protocol.Tickets {
	var tickets []protocol.Tickets
	for _, message := range issued {
		tickets = append(tickets, message.Tickets)
	}
	return tickets
}

// CountTickets returns how many jobs some messages have tickets for.
func CountTickets(issued []store.Issued) int {
	count := 0
	for _, message := range issued {
		count += len(message.Jobs)
	}
	return count
}
