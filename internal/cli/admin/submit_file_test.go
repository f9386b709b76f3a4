package admin_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestALargeFileIsCheckedWholeAndBulkActionsGoThroughAllOfIt(t *testing.T) {
	t.Parallel()
	testbed.NeedRedis(t)
	d := newDesk(t)
	const count = 5000 + 200
	good := strings.Repeat(`{"kind":"a","delay":"1h"}`+"\r\n", count)
	d.want(output.ExitFailure, "job submit --file "+d.save("jobs.jsonl", good+"\n{\"kind\":\"a\",\n\"delay\":30}\nbroken"),
		fmt.Sprintf("jobs.jsonl: line %d: delay: ", count+3), "Nothing was submitted")
	d.want(output.ExitFailure, "job submit --file "+d.save("jobs.jsonl", good+"broken"), fmt.Sprintf("line %d: ", count+1))
	file := d.save("jobs.jsonl", good)
	d.ok("job submit --dry-run --file "+file, "Would submit 5,200 jobs")
	if got := d.counts().Waiting; got != 0 {
		t.Fatalf("%d jobs were stored", got)
	}

	d.ok("job submit --file "+file, "Submitted 5,200 jobs.")
	d.submit("other --delay 1h")
	d.ok("job cancel --kind a --dry-run --json", `{"count":5200,"next":null}`)
	d.ok("job cancel --kind a --all", "Cancelled 5,200 jobs.")
	d.ok("job purge --state cancelled --all", "Purged 5,200 jobs.")
	if got := d.counts(); got != (job.Counts{Waiting: 1}) {
		t.Errorf("got %+v, want only the other job", got)
	}
}

func TestFlagsFillInWhatAFileLeavesOut(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.stdin = `[{"kind":"a","tenant":null,"payload":` + awkwardPayload + `},
		{"kind":"b","tenant":"own","key":"own","run_at":"2090-01-01T00:00:00Z"}]`
	answers := objectsOf[job.Job](d, "job submit --file - --tenant acme --delay 1h --key batch")
	d.ok("job get --json "+digits(answers[0].ID), awkwardPayload, `"tenant":"acme"`, `"key":"batch/1"`)
	d.ok("job get --json "+digits(answers[1].ID), `"tenant":"own"`, `"key":"own"`, `"run_at":"2090-`)
	if got := d.counts(); got != (job.Counts{Waiting: 2}) {
		t.Errorf("got %+v, want two jobs that are not due", got)
	}
}

func TestAFileThatWasPartlyRefusedGoesOnWithoutRepeats(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.ok("tenant set default --max-waiting 2")
	file := d.save("jobs.jsonl", strings.Repeat(`{"kind":"a"}`+"\n", 3))
	d.want(output.ExitFailure, "job submit --file "+file, "Submitted 2 jobs.", "line 3: ", "max_waiting", "refused 1 job", "again with --key ")
	key, _, _ := strings.Cut(objectsOf[job.Job](d, "job list")[0].Key, "/")
	d.want(output.ExitFailure, "job submit --json --file "+file+" --key "+key, `"duplicate":true`, `{"error":{"status":429`, "again with --key "+key)
	d.ok("tenant set default --max-waiting default")
	d.ok("job submit --file "+file+" --key "+key, "Submitted 1 job, and found 2 jobs there already.")
	d.ok("job submit --file "+file, "Submitted 3 jobs.") // with no key, the user means to
}

func TestALostReplyMakesNoSecondJob(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	link := testbed.Proxy(t, d.server)
	d.server, d.stdin = link.URL, `{"kind":"a"}`
	for i, line := range []string{"job submit a", "job submit --file -"} {
		link.DropReply(func(request []byte) bool {
			return bytes.HasPrefix(request, []byte("POST /v1/jobs")) && !bytes.Contains(request, []byte("dry_run"))
		})
		d.ok(line)
		if got := d.counts().Waiting; link.Dropped() != i+1 || got != int64(i+1) {
			t.Errorf("after %s: %d replies were lost, and there are %d jobs", line, link.Dropped(), got)
		}
	}
}
