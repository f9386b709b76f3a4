package store_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
)

func save(f *storetest.Fixture, lease job.Lease, sequence int64, content job.Save) error {
	return storetest.ErrorOf(f.Save(f.Ctx, protocol.Save{Lease: lease.Number, Sequence: sequence, Save: content}))
}

func TestSave_ALaterAttemptGetsWhatWasSavedAndALostLeaseSavesNothing(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		f.SubmitOne()
		first := f.LeaseOne()
		began := f.Now
		f.Must(save(f, first, 0, job.Save{Progress: new(0.25), Checkpoint: []byte(`{"row":1.10}`), Step: &job.StepSpec{Name: "charge", Result: []byte(`"<ok>"`)}}))
		f.Must(save(f, first, 0, job.Save{Step: &job.StepSpec{Name: "charge", Result: []byte(`"again"`)}}))
		f.Must(save(f, first, 0, job.Save{Step: &job.StepSpec{Name: "char", Sleep: new(job.Duration(time.Hour))}}))
		f.Advance(storetest.LeaseLength)
		storetest.ErrorIs(t, "unswept, it is lost", save(f, first, 0, job.Save{Step: &job.StepSpec{Name: "late"}, Checkpoint: []byte("0")}), job.ErrLeaseLost)
		f.SweepAll()

		j := f.LeaseOne().Job
		storetest.Equal(t, "progress", *j.Progress, 0.25)
		storetest.Equal(t, "checkpoint", string(j.Checkpoint), `{"row":1.10}`)
		storetest.Equal(t, "steps", len(j.Steps), 2)
		storetest.Equal(t, "first step", j.Steps[0].Name, "charge")
		storetest.Equal(t, "its result", string(j.Steps[0].Result), `"<ok>"`)
		storetest.Equal(t, "end of the sleep", j.Steps[1].Until.Time, began.Add(time.Hour+time.Millisecond))
		f.Audit()
	})
}

func TestSave_ASaveThatArrivesLateUndoesNothing(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitOne()
		lease := f.LeaseOne()
		f.Must(save(f, lease, 10, job.Save{Checkpoint: []byte("10")}))
		f.Must(save(f, lease, 9, job.Save{Checkpoint: []byte("9")}))
		storetest.Equal(t, "checkpoint", string(f.Job(id).Checkpoint), "10")
		f.Must(f.Release(f.Ctx, lease.Number))
		f.Must(save(f, f.LeaseOne(), 1, job.Save{Checkpoint: []byte("11")}))
		storetest.Equal(t, "a new lease counts afresh", string(f.Job(id).Checkpoint), "11")
	})
}

func TestSave_StepsAreBoundedAndGoWithTheirJob(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		id := f.SubmitOne()
		lease := f.LeaseOne()
		result := []byte(strings.Repeat("1", job.MaxResultBytes))
		for i, want := range []error{nil, nil, nil, job.ErrTooLarge} {
			err := save(f, lease, 0, job.Save{Step: &job.StepSpec{Name: strconv.Itoa(i), Result: result}, Checkpoint: []byte(strconv.Itoa(i))})
			storetest.ErrorIs(t, fmt.Sprint("step ", i), err, want)
		}
		storetest.Equal(t, "a refused save changes nothing", string(f.Job(id).Checkpoint), "2")
		f.Succeed(lease)
		f.Advance(store.DefaultRetention + time.Minute)
		f.SweepAll()
		storetest.Empty(t, "keys left", f.DataKeys())
	})
}
