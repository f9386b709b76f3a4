package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
)

var refund = job.Define[string]("refund", job.Queue(queue))

type refunds struct {
	bank *bank
	mail func(text string) error
}

func (r refunds) handle(ctx context.Context, j *worker.Job[string]) error {
	receipt, err := worker.Step(ctx, "pay", func(context.Context) (string, error) {
		return r.bank.transfer(fmt.Sprint("job:", j.ID, ":pay"), j.Args)
	})
	if err != nil {
		return err
	}
	return r.mail(receipt)
}

func refundGuide(jobs *client.Client, w *worker.Worker, out *log.Logger) func(context.Context) error {
	var failOnce sync.Once
	mail := func(text string) (err error) {
		failOnce.Do(func() { err = errors.New("the mail server is away") })
		if err != nil {
			out.Println(err)
			return err
		}
		out.Println("mail: sends", text)
		return nil
	}
	worker.Handle(w, refund, refunds{bank: &bank{out: out}, mail: mail}.handle)

	return func(ctx context.Context) error {
		j, err := jobs.Submit(ctx, refund.New("order 17"))
		if err != nil {
			return err
		}
		return await(ctx, jobs, j.ID)
	}
}
