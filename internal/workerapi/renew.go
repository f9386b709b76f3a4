package workerapi

import (
	"context"
	"errors"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
)

// renew leaves out of its reply the leases whose fate is unknown, and the worker asks again.
func (s *Server) renew(ctx context.Context, message []byte) []byte {
	asked, err := protocol.DecodeRenew(message)
	if err != nil {
		return protocol.EncodeError(job.ErrInvalid, err)
	}
	var answers []protocol.Renewal
	for i, renewed := range s.Store.RenewAll(asked) {
		if !s.failed(ctx, renewed.Err) {
			answers = append(answers, protocol.Renewal{Lease: asked[i].Lease, Length: renewed.Left, Cancelled: store.IsCancelled(renewed.Err)})
		}
	}
	return protocol.EncodeRenewed(answers)
}

// save renews a lease too, and is answered in the same way.
func (s *Server) save(ctx context.Context, message []byte) []byte {
	request, err := protocol.DecodeSave(message)
	if err != nil {
		return protocol.EncodeError(job.ErrInvalid, err)
	}
	left, err := s.Store.Save(ctx, request)
	if problem, ok := errors.AsType[*job.Problem](err); ok && problem.Code == job.ErrTooLarge {
		return protocol.EncodeError(problem.Code, errors.New(problem.Detail))
	}
	if s.failed(ctx, err) {
		return protocol.EncodeError(job.ErrUnavailable, err)
	}
	return protocol.EncodeRenewed([]protocol.Renewal{{Lease: request.Lease, Length: left, Cancelled: store.IsCancelled(err)}})
}

// failed reports whether the store gave no answer. That a lease is lost is an answer.
func (s *Server) failed(ctx context.Context, err error) bool {
	return !errors.Is(err, job.ErrLeaseLost) && s.Outages.Note(ctx, err)
}
