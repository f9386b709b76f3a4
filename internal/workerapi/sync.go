package workerapi

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

const (
	// maxReply bounds a reply however much the NATS server allows, since one script reads all its payloads.
	maxReply = 1 << 20
	// lostLineBytes is the room that a refused report takes in a reply.
	lostLineBytes = 32
)

func (s *Server) sync(ctx context.Context, message []byte) []byte {
	request, err := protocol.DecodeSync(message)
	if err != nil {
		return protocol.EncodeError(job.ErrInvalid, err)
	}
	if request.Missing && !s.Streams.Ensure(ctx, request.Queues) {
		request.Free = 0 // its reports still count, but tickets would not reach it
	}
	// The first queue's tickets reach the worker first, so no queue may always be first.
	rand.Shuffle(len(request.Queues), func(i, j int) {
		request.Queues[i], request.Queues[j] = request.Queues[j], request.Queues[i]
	})
	limit := int(min(maxReply, s.NATS.MaxPayload()))
	synced, issued, err := s.Store.Sync(request, limit-lostLineBytes*len(request.Reports))
	s.Streams.Publish(issued)
	if s.Outages.Note(ctx, err) {
		return protocol.EncodeError(job.ErrUnavailable, err)
	}
	return s.reply(ctx, synced, limit)
}

// reply carries the leases that fit. The store only estimates their size, so this gives back any others.
func (s *Server) reply(ctx context.Context, synced protocol.Synced, limit int) []byte {
	reply := protocol.NewSyncedWriter(synced.Backlog, synced.Lost, len(synced.Leases), limit)
	var leftOut []job.Report
	added := 0
	for i := range synced.Leases {
		lease := &synced.Leases[i]
		if reply.Add(lease) {
			added++
			continue
		}
		report := job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: protocol.OutcomeReleased}
		if added == 0 { // it would never fit
			report.Outcome = job.OutcomeFailed
			report.Error = fmt.Sprintf("the job does not fit in a NATS message of %d bytes: raise the server's max_payload to 1MB", limit)
		}
		leftOut = append(leftOut, report)
	}
	if len(leftOut) > 0 {
		_, err := s.Store.Finish(ctx, leftOut)
		s.Outages.Note(ctx, err)
	}
	return reply.Bytes()
}
