package api_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestUnique_MergesUntilTheJobStarts(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		path := f.submit(`{"kind":"index","payload":1,"delay":"1h","unique":{"key":42}}`)
		id := "id=" + strings.TrimPrefix(path, "/v1/jobs/")
		f.do("POST /v1/jobs", `{"kind":"index","payload":2,"unique":{"key":"42"}}`).expect(200, id, "payload=1", "duplicate=true", `unique={"key":"42"}`)
		f.submit(`{"kind":"other","delay":"1h","unique":{"key":"42"}}`)
		f.submit(`{"kind":"index","tenant":"other","delay":"1h","unique":{"key":"42"}}`)

		replacing := `{"kind":"index","payload":3,"key":"edit-3","unique":{"key":"42","on_conflict":"Replace"}}`
		f.do("POST /v1/jobs", replacing).expect(200, id, "payload=3")
		f.lease().expect(201, "job."+id, "job.payload=3")
		f.do("POST /v1/jobs", replacing).expect(200, id, `state="running"`) // its key was recorded
		f.submit(`{"kind":"index","payload":4,"unique":{"key":"42"}}`)
	})
}

func TestUnique_RacingReplacesLeaveOneJob(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		var callers sync.WaitGroup
		statuses := make(chan int, 1000)
		for caller := range 50 {
			callers.Go(func() {
				for i := range 20 {
					body := fmt.Sprintf(`{"kind":"index","payload":[%d,%d],"delay":"1h","unique":{"key":"k","on_conflict":"replace"}}`, caller, i)
					statuses <- f.do("POST /v1/jobs", body).status
				}
			})
		}
		callers.Wait()
		close(statuses)
		counts := map[int]int{}
		for status := range statuses {
			counts[status]++
		}
		if counts[201] != 1 || counts[200] != 999 {
			t.Errorf("got the statuses %v, want one 201 and otherwise 200", counts)
		}
		f.expectWaiting(1)
		f.do("POST /v1/jobs", `{"kind":"index","unique":{"key":"k"}}`).expect(200, "payload.1=19")
	})
}

func TestSerial_JobSaysWhichItWaitsFor(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.submit(`{"kind":"ledger","serial":7,"priority":"low"}`)
		second := f.submit(`{"kind":"ledger","serial":"7","priority":"high"}`)
		first := f.lease().expect(201, `job.priority="low"`)
		f.do("GET "+second, "").expect(200, `serial="7"`, "waits_for="+first.raw("job.id"))
		f.do("POST /v1/leases", `{"worker":"w"}`).expect(204)
		f.report(first, `{"outcome":"succeeded"}`).expect(204)
		f.lease().expect(201, `job.priority="high"`, "job.waits_for=")
	})
}

func TestSerial_ScheduleWithOverlapWaitRunsItsJobsInOrder(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.do("PUT /v1/schedules/payout", `{"cron":"@yearly","missed":"all","overlap":"Wait","job":{"kind":"payout"}}`).expect(201, `overlap="wait"`)
		first := f.do("POST /v1/schedules/payout/trigger", "").expect(201).raw("id")
		second := f.do("POST /v1/schedules/payout/trigger", "").expect(201).raw("id")
		lease := f.lease().expect(201, "job.id="+first)
		f.do("POST /v1/leases", `{"worker":"w"}`).expect(204)
		f.report(lease, `{"outcome":"succeeded"}`).expect(204)
		f.lease().expect(201, "job.id="+second)
	})
}

func TestLeases_LaterAttemptsGetWhatWasSaved(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		path := f.submit(`{"kind":"export"}`)
		f.do("GET "+path, "").expect(200, "progress=null")
		first := f.lease()
		save := "PATCH /v1/leases/" + first.raw("lease")
		f.do(save, `{"progress":0.25,"checkpoint":{"row": 12345678901234567890}}`).expect(200, "expires_in=600")
		f.do(save, `{"step":{"name":"charge","result":"<ch_1>"}}`).expect(200)
		f.do(save, `{"checkpoint":"`+strings.Repeat("x", job.MaxCheckpointBytes)+`"}`).expectProblem(413, job.ErrTooLarge, "checkpoint", "64 KiB")
		f.report(first, `{"outcome":"failed","retry_in":0}`).expect(204)
		f.do(save, `{"checkpoint":"late"}`).expectProblem(409, job.ErrLeaseLost, "", "")

		second := f.lease().expect(201, "job.progress=0.25", `job.checkpoint={"row":12345678901234567890}`, `job.steps.0.result="<ch_1>"`)
		f.report(second, `{"outcome":"snoozed","retry_in":0,"checkpoint":[2]}`).expect(204)
		f.lease().expect(201, "job.checkpoint=[2]", "job.attempts=2")
	})
}
