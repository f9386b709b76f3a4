package api_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestUniqueMergesUntilTheJobStarts(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		path := n.submit(`{"kind":"index","payload":1,"delay":"1h","unique":{"key":42}}`)
		id := "id=" + strings.TrimPrefix(path, "/v1/jobs/")
		n.do("POST /v1/jobs", `{"kind":"index","payload":2,"unique":{"key":"42"}}`).is(200, id, "payload=1", "duplicate=true", `unique={"key":"42"}`)
		n.submit(`{"kind":"other","delay":"1h","unique":{"key":"42"}}`)
		n.submit(`{"kind":"index","tenant":"other","delay":"1h","unique":{"key":"42"}}`)

		replacing := `{"kind":"index","payload":3,"key":"edit-3","unique":{"key":"42","on_conflict":"Replace"}}`
		n.do("POST /v1/jobs", replacing).is(200, id, "payload=3")
		n.lease().is(201, "job."+id, "job.payload=3")
		n.do("POST /v1/jobs", replacing).is(200, id, `state="running"`) // its key was recorded
		n.submit(`{"kind":"index","payload":4,"unique":{"key":"42"}}`)
	})
}

func TestRacingReplacesLeaveOneJob(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		var callers sync.WaitGroup
		statuses := make(chan int, 1000)
		for caller := range 50 {
			callers.Go(func() {
				for i := range 20 {
					body := fmt.Sprintf(`{"kind":"index","payload":[%d,%d],"delay":"1h","unique":{"key":"k","on_conflict":"replace"}}`, caller, i)
					statuses <- n.do("POST /v1/jobs", body).status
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
		n.hasWaiting(1)
		n.do("POST /v1/jobs", `{"kind":"index","unique":{"key":"k"}}`).is(200, "payload.1=19")
	})
}

func TestASerialJobSaysWhichItWaitsFor(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.submit(`{"kind":"ledger","serial":7,"priority":"low"}`)
		second := n.submit(`{"kind":"ledger","serial":"7","priority":"high"}`)
		first := n.lease().is(201, `job.priority="low"`)
		n.do("GET "+second, "").is(200, `serial="7"`, "waits_for="+first.raw("job.id"))
		n.do("POST /v1/leases", `{"worker":"w"}`).is(204)
		n.report(first, `{"outcome":"succeeded"}`).is(204)
		n.lease().is(201, `job.priority="high"`, "job.waits_for=")
	})
}

func TestAScheduleThatWaitsLinesUpItsJobs(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("PUT /v1/schedules/payout", `{"cron":"@yearly","missed":"all","overlap":"Wait","job":{"kind":"payout"}}`).is(201, `overlap="wait"`)
		first := n.do("POST /v1/schedules/payout/trigger", "").is(201).raw("id")
		second := n.do("POST /v1/schedules/payout/trigger", "").is(201).raw("id")
		lease := n.lease().is(201, "job.id="+first)
		n.do("POST /v1/leases", `{"worker":"w"}`).is(204)
		n.report(lease, `{"outcome":"succeeded"}`).is(204)
		n.lease().is(201, "job.id="+second)
	})
}

func TestLaterAttemptsGetWhatWasSaved(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		path := n.submit(`{"kind":"export"}`)
		n.do("GET "+path, "").is(200, "progress=null")
		first := n.lease()
		save := "PATCH /v1/leases/" + first.raw("lease")
		n.do(save, `{"progress":0.25,"checkpoint":{"row": 12345678901234567890}}`).is(200, "expires_in=600")
		n.do(save, `{"step":{"name":"charge","result":"<ch_1>"}}`).is(200)
		n.do(save, `{"checkpoint":"`+strings.Repeat("x", job.MaxCheckpointBytes)+`"}`).refused(413, job.ErrTooLarge, "checkpoint", "64 KiB")
		n.report(first, `{"outcome":"failed","retry_in":0}`).is(204)
		n.do(save, `{"checkpoint":"late"}`).refused(409, job.ErrLeaseLost, "", "")

		second := n.lease().is(201, "job.progress=0.25", `job.checkpoint={"row":12345678901234567890}`, `job.steps.0.result="<ch_1>"`)
		n.report(second, `{"outcome":"snoozed","retry_in":0,"checkpoint":[2]}`).is(204)
		n.lease().is(201, "job.checkpoint=[2]", "job.attempts=2")
	})
}
