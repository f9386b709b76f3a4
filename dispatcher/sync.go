package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
)

// maxReply bounds a reply however much the NATS server allows, since one script reads all its payloads.
const maxReply = 1 << 20

// workers answers the requests of JetStream workers.
type workers struct {
	store   *store.Store
	streams *streams
	outage  *outage.Log
}

func (w *workers) sync(ctx context.Context, message []byte) []byte {
	request, err := protocol.DecodeSync(message)
	if err != nil {
		return protocol.EncodeError(job.ErrInvalid, err)
	}
	if request.Missing && !w.streams.ensure(ctx, request.Queues) {
		request.Free = 0 // its reports still count, but tickets would not reach it
	}
	// The first queue's tickets get there first, so none may always be first.
	rand.Shuffle(len(request.Queues), func(i, j int) {
		request.Queues[i], request.Queues[j] = request.Queues[j], request.Queues[i]
	})
	limit := int(min(maxReply, w.streams.nc.MaxPayload()))
	synced, err := w.store.Sync(store.Sync{
		Session: request.Session, Token: request.Session + "." + strconv.FormatInt(request.Sequence, 36),
		Worker: request.Worker, Queues: request.Queues,
		Slots: request.Slots, Running: request.Running, Free: request.Free,
		Length: request.Lease, Bytes: limit - 32*len(request.Reports), Backlog: request.Backlog,
		Reports: request.Reports, Claims: storeTickets(request.Claims), Returns: storeTickets(request.Returns),
	})
	w.streams.publish(synced.Issued)
	if w.outage.Note(ctx, err) {
		return protocol.EncodeError(job.ErrUnavailable, err)
	}
	return w.reply(ctx, synced, limit)
}

// reply carries the leases that fit. The store's reckoning of size is rough, so it gives back any others.
func (w *workers) reply(ctx context.Context, synced store.Synced, limit int) []byte {
	reply := protocol.NewSyncedWriter(synced.Backlog, synced.Lost, len(synced.Grants), limit)
	var left []job.Report
	added := 0
	for i := range synced.Grants {
		grant := &synced.Grants[i]
		if reply.Add(&grant.Lease, grant.StartIn) {
			added++
			continue
		}
		report := job.Report{Job: grant.Job.ID, Lease: grant.Number, Outcome: store.OutcomeReleased}
		if added == 0 { // it would never fit
			report.Outcome = job.OutcomeFailed
			report.Error = fmt.Sprintf("the job does not fit in a NATS message of %d bytes: raise the server's max_payload to 1MB", limit)
		}
		left = append(left, report)
	}
	if len(left) > 0 {
		_, err := w.store.Finish(ctx, left)
		w.outage.Note(ctx, err)
	}
	return reply.Bytes()
}

func storeTickets(list []protocol.Tickets) []store.Tickets {
	tickets := make([]store.Tickets, len(list))
	for i, t := range list {
		tickets[i] = store.Tickets{Generation: t.Generation, Jobs: t.Jobs}
	}
	return tickets
}

func (w *workers) renew(ctx context.Context, message []byte) []byte {
	asked, err := protocol.DecodeRenew(message)
	if err != nil {
		return protocol.EncodeError(job.ErrInvalid, err)
	}
	renewals := make([]store.Renewal, len(asked))
	for i, r := range asked {
		renewals[i] = store.Renewal(r)
	}
	var answers []protocol.Renewal
	for i, renewed := range w.store.RenewAll(renewals) {
		if errors.Is(renewed.Err, job.ErrLeaseLost) || !w.outage.Note(ctx, renewed.Err) {
			answers = append(answers, protocol.Renewal{Lease: asked[i].Lease, Length: renewed.Left})
		}
	}
	return protocol.EncodeRenewed(answers)
}
