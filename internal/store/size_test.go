package store_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestSize_PayloadsAreSpreadOverSmallKeys(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.Redis(t))
	const rounds, perRound, small, large = 256, 20, 800, 100 << 10
	for range rounds {
		f.SubmitN(perRound, storetest.Payload(strconv.Quote(strings.Repeat("x", small))))
		f.Advance(256 * time.Millisecond)
	}
	f.SubmitN(50, storetest.Payload(strconv.Quote(strings.Repeat("x", large))))
	for _, key := range f.Redis().Keys(f.Ctx, "*").Val() {
		bytes, err := f.Redis().MemoryUsage(f.Ctx, key, 0).Result()
		f.Must(err)
		storetest.Below(t, "bytes of "+key, bytes, (rounds*perRound*small+50*large)/10)
	}
}

func TestSize_SavingStepsWritesEachOnce(t *testing.T) {
	t.Parallel()
	server := testbed.StartRedis(t, "appendonly yes", "appendfsync no", "auto-aof-rewrite-percentage 0")
	f := storetest.New(t, server.URL)
	f.SubmitOne()
	lease := f.LeaseOne()
	const steps = 1000
	for i := range steps {
		save := job.Save{Step: &job.StepSpec{Name: fmt.Sprint("step-", i), Result: []byte("1")}}
		f.Must(storetest.ErrorOf(f.Save(f.Ctx, protocol.Save{Lease: lease.Number, Sequence: int64(i + 1), Save: save})))
	}
	logged, err := strconv.Atoi(server.Info("aof_current_size"))
	f.Must(err)
	storetest.Below(t, "bytes logged for a step", logged/steps, 1000)
	storetest.Equal(t, "steps", len(f.Job(lease.Job.ID).Steps), steps)
}
