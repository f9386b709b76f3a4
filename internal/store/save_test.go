package store

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func (f *fixture) save(lease job.Lease, save Save) error {
	save.Lease = lease.Number
	_, err := f.Save(f.ctx, save)
	return err
}

func TestALaterAttemptGetsWhatWasSavedAndALostLeaseSavesNothing(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		f.submit(1)
		first, began := f.leaseOne(), f.now
		f.ok(f.save(first, Save{Progress: new(0.25), Checkpoint: []byte(`{"row":1.10}`), Step: "charge", Result: []byte(`"<ok>"`)}))
		f.ok(f.save(first, Save{Step: "charge", Result: []byte(`"again"`)}))
		f.ok(f.save(first, Save{Step: "char", Sleep: new(job.Duration(time.Hour))}))
		f.advance(testLease)
		same(t, "unswept, it is lost", errors.Is(f.save(first, Save{Step: "late", Checkpoint: []byte("0")}), job.ErrLeaseLost), true)
		f.sweep()

		j := f.leaseOne().Job
		same(t, "progress", *j.Progress, 0.25)
		same(t, "checkpoint", string(j.Checkpoint), `{"row":1.10}`)
		same(t, "steps", len(j.Steps), 2)
		same(t, "result", j.Steps[0].Name+string(j.Steps[0].Result), `charge"<ok>"`)
		same(t, "end of the sleep", j.Steps[1].Until.Time, began.Add(time.Hour+time.Millisecond))
		f.audit()
	})
}

func TestASaveThatArrivesLateUndoesNothing(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		id := f.submit(1)[0]
		lease := f.leaseOne()
		f.ok(f.save(lease, Save{Sequence: 10, Checkpoint: []byte("10")}))
		f.ok(f.save(lease, Save{Sequence: 9, Checkpoint: []byte("9")}))
		same(t, "checkpoint", string(f.get(id).Checkpoint), "10")
		f.ok(f.Release(f.ctx, lease.Number))
		f.ok(f.save(f.leaseOne(), Save{Sequence: 1, Checkpoint: []byte("11")}))
		same(t, "a new lease counts afresh", string(f.get(id).Checkpoint), "11")
	})
}

func TestStepsAreBoundedAndGoWithTheirJob(t *testing.T) {
	t.Parallel()
	eachRedis(t, func(t *testing.T, f *fixture) {
		id := f.submit(1)[0]
		lease, result := f.leaseOne(), []byte(strings.Repeat("1", job.MaxResultBytes))
		for i := range 4 {
			err := f.save(lease, Save{Step: strconv.Itoa(i), Result: result, Checkpoint: []byte(strconv.Itoa(i))})
			same(t, "refused", errors.Is(err, job.ErrTooLarge), i == 3)
		}
		same(t, "a refused save changes nothing", string(f.get(id).Checkpoint), "2")
		f.succeed(lease)
		f.advance(DefaultRetention + time.Minute)
		f.sweep()
		same(t, "keys left", len(f.client.Keys(f.ctx, "*").Val()), 1) // the shard's own
	})
}
