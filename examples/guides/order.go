package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
)

var cancelUnpaid = job.Define[string]("cancel-unpaid-order", job.Queue(queue))

var errTooLate = errors.New("the order is no longer open")

type shop struct {
	jobs      *client.Client
	timeToPay time.Duration // 15 minutes
	orders    sync.Map      // stands in for a table of orders and their states
}

func (s *shop) place(ctx context.Context, order string) (job.Job, error) {
	j, err := s.jobs.Submit(ctx, cancelUnpaid.New(order, job.Delay(s.timeToPay), job.Key("unpaid:"+order)))
	if err == nil {
		s.orders.LoadOrStore(order, "unpaid")
	}
	return j, err
}

func (s *shop) pay(ctx context.Context, order string) error {
	if !s.orders.CompareAndSwap(order, "unpaid", "paid") {
		return errTooLate
	}
	_ = s.jobs.CancelKey(ctx, job.Default, "unpaid:"+order) // if this fails, the job finds nothing to do
	return nil
}

func (s *shop) cancel(_ context.Context, j *worker.Job[string]) error {
	s.orders.CompareAndSwap(j.Args, "unpaid", "cancelled")
	return nil
}

func orderGuide(jobs *client.Client, w *worker.Worker, out *log.Logger) func(context.Context) error {
	s := &shop{jobs: jobs, timeToPay: 2 * time.Second}
	worker.Handle(w, cancelUnpaid, s.cancel)

	return func(ctx context.Context) error {
		paidAtOnce, paidLate := rand.Text(), rand.Text()
		if _, err := s.place(ctx, paidAtOnce); err != nil {
			return err
		}
		if err := s.pay(ctx, paidAtOnce); err != nil {
			return err
		}
		out.Println("paying at once: accepted")
		j, err := s.place(ctx, paidLate)
		if err != nil {
			return err
		}
		if err := await(ctx, jobs, j.ID); err != nil {
			return err
		}
		out.Println("paying after the time is up:", s.pay(ctx, paidLate))
		return nil
	}
}
