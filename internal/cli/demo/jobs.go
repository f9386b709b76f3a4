package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
)

// demoArgs scripts what becomes of a made-up job.
type demoArgs struct {
	Order       int       `json:"order,omitempty"`
	Seconds     int       `json:"seconds,omitempty"`  // of work, beyond a moment
	Failures    int       `json:"failures,omitempty"` // attempts that fail before one succeeds
	Hopeless    bool      `json:"hopeless,omitempty"`
	BrokenUntil time.Time `json:"broken_until,omitzero"` // after which a replay succeeds
}

const demoFirstOrder = 1001

// The tenants have names that no real one has, since the demo gives them settings and schedules.
const (
	demoAcme     = "acme.example"
	demoGlobex   = "globex.example"
	demoInitech  = "initech.example" // has a cap
	demoUmbrella = "umbrella.example"
)

func demoKind(name string, opts ...job.Option) job.Kind[demoArgs] {
	return job.Define[demoArgs](name, append(opts, job.Queue(Queue))...)
}

var (
	sendReceipt   = demoKind("send-receipt", job.High)
	resizeImage   = demoKind("resize-image")
	sendReminder  = demoKind("send-reminder", job.Delay(10*time.Second))
	rebuildIndex  = demoKind("rebuild-index", job.Low)
	chargeCard    = demoKind("charge-card")
	sendDigest    = demoKind("send-digest")
	postEntry     = demoKind("post-ledger-entry", job.Serial("account-17"))
	exportArchive = demoKind("export-archive")
	fulfilOrder   = demoKind("fulfil-order")
)

// demoJob makes one job in seven need a second attempt, and one in ninety-six die.
func demoJob(order int) job.Spec {
	args := demoArgs{Order: order, Hopeless: order%96 == 44}
	if order%7 == 0 {
		args.Failures = 1
	}
	kinds, tenants := []job.Kind[demoArgs]{sendReceipt, resizeImage, sendReminder, rebuildIndex}, []string{demoAcme, demoGlobex, demoUmbrella}
	return kinds[order%len(kinds)].New(args, job.Tenant(tenants[order%len(tenants)]), job.Label("order", fmt.Sprint(order)))
}

// demoRound is a job with steps, and a little under demoRoundEvery of work for the capped tenant and for a serial line.
func demoRound(order int) []job.Spec {
	export := exportArchive.New(demoArgs{Seconds: 28}, job.Tenant(demoInitech))
	specs := []job.Spec{fulfilOrder.New(demoArgs{Order: order}, job.Tenant(demoAcme)), export, export, export}
	for i := range 4 {
		specs = append(specs, postEntry.New(demoArgs{Order: order + i, Seconds: 13}, job.Tenant(demoGlobex), job.Delay(time.Duration(i)*14*time.Second)))
	}
	return specs
}

func handleDemoKinds(w *worker.Worker) {
	for _, kind := range []job.Kind[demoArgs]{sendReceipt, resizeImage, sendReminder, rebuildIndex, chargeCard, sendDigest, postEntry} {
		worker.Handle(w, kind, pretendToWork)
	}
	worker.Handle(w, exportArchive, pretendToExport)
	worker.Handle(w, fulfilOrder, pretendToFulfil)
}

func pretendFor(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

func pretendToWork(ctx context.Context, j *worker.Job[demoArgs]) error {
	if err := pretendFor(ctx, time.Duration(j.Args.Seconds)*time.Second+100*time.Millisecond+rand.N(500*time.Millisecond)); err != nil {
		return err
	}
	switch {
	case j.Args.Hopeless:
		return worker.Permanent(fmt.Errorf("order %d does not exist", j.Args.Order))
	case j.RunAt.Before(j.Args.BrokenUntil):
		return fmt.Errorf("charging order %d: the payment gateway answered 401: the API key has expired", j.Args.Order)
	case j.Attempts <= j.Args.Failures:
		return errors.New("the upstream service timed out")
	}
	return j.SetResult(map[string]int{"order": j.Args.Order})
}

func pretendToExport(ctx context.Context, j *worker.Job[demoArgs]) error {
	var done struct {
		Files int `json:"files"`
	}
	err := j.LastCheckpoint(&done)
	for err == nil && done.Files < j.Args.Seconds {
		if err = pretendFor(ctx, time.Second); err == nil {
			done.Files++
			err = errors.Join(j.Checkpoint(done), j.Progress(float64(done.Files)/float64(j.Args.Seconds)))
		}
	}
	return err
}

func pretendToFulfil(ctx context.Context, j *worker.Job[demoArgs]) error {
	step := func(name, reference string) error {
		_, err := worker.Step(ctx, name, func(ctx context.Context) (map[string]string, error) {
			return map[string]string{"reference": fmt.Sprint(reference, j.Args.Order)}, pretendFor(ctx, time.Second)
		})
		return err
	}
	if err := step("charge", "payment-"); err != nil {
		return err
	}
	if err := step("ship", "parcel-"); err != nil {
		return err
	}
	if err := worker.Sleep(ctx, "await delivery", 2*time.Minute); err != nil {
		return err
	}
	return step("ask for a review", "mail-")
}
