package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/api/client"
	ninesharp "github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
)

// ninesharpPeer uses only the public packages, against a node in a process of its own.
type ninesharpPeer struct {
	kind   ninesharp.Kind[job]
	client *client.Client
	probe  *redis.Client
}

func newNinesharp() peer {
	return &ninesharpPeer{
		kind:   ninesharp.Define[job]("bench"),
		client: must(client.New("127.0.0.1:" + os.Getenv("HTTP_PORT"))),
		probe:  redis.NewClient(&redis.Options{Addr: storeAddr()}),
	}
}

func (p *ninesharpPeer) spec(j job) ninesharp.Spec {
	spec := p.kind.New(j)
	if j.due().After(time.Now()) {
		spec = spec.With(ninesharp.At(j.due()))
	}
	if j.tenant != 0 {
		spec = spec.With(ninesharp.Tenant("tenant-"+strconv.Itoa(j.tenant)), ninesharp.Label("order", strconv.Itoa(j.ID)))
	}
	return spec
}

func (p *ninesharpPeer) add(j job) { must(p.client.Submit(context.Background(), p.spec(j))) }

func (p *ninesharpPeer) addBulk(jobs []job) {
	specs := make([]ninesharp.Spec, len(jobs))
	for i, j := range jobs {
		specs[i] = p.spec(j)
	}
	for _, result := range must(p.client.SubmitMany(context.Background(), specs)) {
		check(result.Err)
	}
}

func (p *ninesharpPeer) work(slots int, handle func(job)) {
	nc := must(worker.Connect("nats://127.0.0.1:" + os.Getenv("NATS_PORT")))
	w := must(worker.New(nc, worker.Concurrency(slots)))
	worker.Handle(w, p.kind, func(_ context.Context, j *worker.Job[job]) error {
		handle(j.Args)
		return nil
	})
	go func() { check(w.Run(context.Background())) }()
}

func (p *ninesharpPeer) addRecurring(entries []job, t time.Time) {
	specs := make([]ninesharp.ScheduleSpec, len(entries))
	for i, j := range entries {
		specs[i] = ninesharp.ScheduleSpec{
			Name: fmt.Sprint("entry-", j.ID), Cron: fmt.Sprintf("%d * * * * *", t.Second()), StartsAt: &t,
			Missed: ninesharp.MissedAll, Job: p.kind.New(j),
		}
	}
	for _, result := range must(p.client.PutSchedules(context.Background(), specs)) {
		check(result.Err)
	}
}

func (p *ninesharpPeer) completed() int {
	return int(must(p.client.Stats(context.Background())).Jobs.Succeeded)
}

func (p *ninesharpPeer) storeBytes() int64 { return redisBytes(p.probe) }
