package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

type ResizeArgs struct {
	Image string `json:"image"`
}

var Resize = job.Define[ResizeArgs]("resize-image", job.MaxAttempts(5))

func ExampleClient_Submit() {
	address, stop := exampleNode()
	defer stop()
	ctx := context.Background()

	c, err := client.New(address)
	if err != nil {
		log.Panic(err)
	}
	spec := Resize.New(ResizeArgs{Image: "cat.jpg"}, job.Delay(15*time.Minute), job.Tenant("acme"), job.Key("upload-17"), job.High)
	for range 2 {
		j, err := c.Submit(ctx, spec)
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(j.State, "duplicate:", j.Duplicate)
	}
	// Output:
	// waiting duplicate: false
	// waiting duplicate: true
}

func ExampleClient_SubmitMany() {
	address, stop := exampleNode()
	defer stop()

	c, err := client.New(address)
	if err != nil {
		log.Panic(err)
	}
	results, err := c.SubmitMany(context.Background(), []job.Spec{
		Resize.New(ResizeArgs{Image: "cat.jpg"}),
		Resize.New(ResizeArgs{Image: "dog.jpg"}, job.MaxAttempts(0)),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(results[0].Job.State)
	fmt.Println(errors.Is(results[1].Err, job.ErrInvalid), results[1].Err)
	// Output:
	// waiting
	// true max_attempts: expected a whole number from 1 to 2147483647, got 0
}

// A worker needs nothing but HTTP. Package worker does this over NATS, with renewals.
func ExampleClient_Lease() {
	address, stop := exampleNode()
	defer stop()
	ctx := context.Background()

	c, err := client.New(address)
	if err != nil {
		log.Panic(err)
	}
	if _, err := c.Submit(ctx, Resize.New(ResizeArgs{Image: "cat.jpg"})); err != nil {
		log.Panic(err)
	}
	lease, ok, err := c.Lease(ctx, client.LeaseRequest{Worker: "w1", Wait: time.Minute})
	if err != nil || !ok {
		log.Panic("no job: ", err)
	}
	err = c.Report(ctx, job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeSucceeded, Result: []byte(`{"width":640}`)})
	if err != nil {
		log.Panic(err)
	}
	j, err := c.Wait(ctx, lease.Job.ID)
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s %s %s\n", j.Payload, j.State, j.Result)
	// Output: {"image":"cat.jpg"} succeeded {"width":640}
}

// An app can put its schedules at every start, from every replica.
func ExampleClient_PutSchedule() {
	address, stop := exampleNode()
	defer stop()

	c, err := client.New(address)
	if err != nil {
		log.Panic(err)
	}
	s, err := c.PutSchedule(context.Background(), job.ScheduleSpec{
		Name:     "nightly-banner",
		Cron:     "0 2 * * *",
		Zone:     "Europe/Berlin",
		Missed:   job.MissedOnce,
		StartsAt: new(time.Date(2090, time.January, 31, 0, 0, 0, 0, time.UTC)),
		Job:      Resize.New(ResizeArgs{Image: "banner.jpg"}, job.Jitter(5*time.Minute)),
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(s.Name, "next runs at", s.NextRunAt)
	// Output: nightly-banner next runs at 2090-01-31 01:00:00 +0000 UTC
}

// Berlin's clocks skip from 02:00 to 03:00 on 31 March 2030.
func ExampleClient_Preview() {
	address, stop := exampleNode()
	defer stop()

	c, err := client.New(address)
	if err != nil {
		log.Panic(err)
	}
	rule := job.Rule{Cron: "30 2 * * *", Zone: "Europe/Berlin"}
	next, err := c.Preview(context.Background(), rule, time.Date(2030, time.March, 30, 0, 0, 0, 0, time.UTC), 3)
	if err != nil {
		log.Panic(err)
	}
	for _, at := range next {
		fmt.Println(at)
	}
	// Output:
	// 2030-03-30 01:30:00 +0000 UTC
	// 2030-03-31 01:00:00 +0000 UTC
	// 2030-04-01 00:30:00 +0000 UTC
}
