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

func TestJobSubmitFile_LargeIsCheckedWholeAndReachedByBulkActions(t *testing.T) {
	t.Parallel()
	testbed.NeedRedis(t)
	f := newFixture(t)
	const count = 5200 // more than one step of a bulk action
	good := strings.Repeat(`{"kind":"a","delay":"1h"}`+"\r\n", count)
	f.wantExit(output.ExitFailure, "job submit --file "+f.save("jobs.jsonl", good+"\n{\"kind\":\"a\",\n\"delay\":30}\nbroken"),
		fmt.Sprintf("jobs.jsonl: line %d: delay: ", count+3), "Nothing was submitted")
	f.wantExit(output.ExitFailure, "job submit --file "+f.save("jobs.jsonl", good+"broken"), fmt.Sprintf("line %d: ", count+1))
	file := f.save("jobs.jsonl", good)
	f.run("job submit --dry-run --file "+file, "Would submit 5,200 jobs")
	if got := f.counts().Waiting; got != 0 {
		t.Fatalf("%d jobs were stored", got)
	}

	f.run("job submit --file "+file, "Submitted 5,200 jobs.")
	f.submit("other --delay 1h")
	f.run("job cancel --kind a --dry-run --json", `{"count":5200,"next":null}`)
	f.run("job cancel --kind a --all", "Cancelled 5,200 jobs.")
	f.run("job purge --state cancelled --all", "Purged 5,200 jobs.")
	if got := f.counts(); got != (job.Counts{Waiting: 1}) {
		t.Errorf("got %+v, want only the other job", got)
	}
}

func TestJobSubmitFile_FlagsFillInWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.stdin = `[{"kind":"a","tenant":null,"payload":` + awkwardPayload + `},
		{"kind":"b","tenant":"own","key":"own","run_at":"2090-01-01T00:00:00Z"}]`
	answers := runJSON[job.Job](f, "job submit --file - --tenant acme --delay 1h --key batch")
	f.run("job get --json "+itoa(answers[0].ID), awkwardPayload, `"tenant":"acme"`, `"key":"batch/1"`)
	f.run("job get --json "+itoa(answers[1].ID), `"tenant":"own"`, `"key":"own"`, `"run_at":"2090-`)
	if got := f.counts(); got != (job.Counts{Waiting: 2}) {
		t.Errorf("got %+v, want two jobs that are not due", got)
	}
}

func TestJobSubmitFile_PartlyRefusedResumesWithoutRepeats(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.run("tenant set default --max-waiting 2")
	file := f.save("jobs.jsonl", strings.Repeat(`{"kind":"a"}`+"\n", 3))
	f.wantExit(output.ExitFailure, "job submit --file "+file, "Submitted 2 jobs.", "line 3: ", "max_waiting", "refused 1 job", "again with --key ")
	key, _, _ := strings.Cut(runJSON[job.Job](f, "job list")[0].Key, "/")
	f.wantExit(output.ExitFailure, "job submit --json --file "+file+" --key "+key, `"duplicate":true`, `{"error":{"status":429`, "again with --key "+key)
	f.run("tenant set default --max-waiting default")
	f.run("job submit --file "+file+" --key "+key, "Submitted 1 job, and found 2 jobs there already.")
	f.run("job submit --file "+file, "Submitted 3 jobs.") // without the key, they are new jobs
}

func TestJobSubmit_ALostReplyMakesNoSecondJob(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	link := testbed.Proxy(t, f.server)
	f.server = link.URL
	f.stdin = `{"kind":"a"}`
	for i, line := range []string{"job submit a", "job submit --file -"} {
		link.DropReply(func(request []byte) bool {
			return bytes.HasPrefix(request, []byte("POST /v1/jobs")) && !bytes.Contains(request, []byte("dry_run"))
		})
		f.run(line)
		if got := f.counts().Waiting; link.Dropped() != i+1 || got != int64(i+1) {
			t.Errorf("after %s: %d replies were lost, and there are %d jobs", line, link.Dropped(), got)
		}
	}
}
