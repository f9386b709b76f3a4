package admin_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

const awkwardPayload = `{"id":12345678901234567890,"price":1.10,"a":"<a>&\u00e9é"}`

func TestEveryFlagOfSubmitReachesTheJob(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const flags = " --at '2090-01-31 09:00' --zone Europe/Berlin --tenant acme --queue mail --priority HIGH --key k --label a=b,c=d --label e=" +
		" --max-attempts 3 --backoff-base 2h --timeout 0 --expires-after '1 day' --unique u --serial s"
	id := d.submit("send '" + awkwardPayload + "'" + flags)
	d.ok("job get --json "+id, `"payload":`+awkwardPayload, `"tenant":"acme","queue":"mail","priority":"high","key":"k","labels":{"a":"b,c=d","e":""}`,
		`"unique":{"key":"u"},"serial":"s"`, `"max_attempts":3,"backoff":{"base":"7200s","max":"7200s"},"timeout":"0s"`,
		`"run_at":"2090-01-31T08:00:00.000Z"`, `"expires_at":"2090-02-01T08:00:00.000Z"`)
	d.ok("job list --json", awkwardPayload)
	d.ok("job submit send '"+awkwardPayload+"'"+flags, "No new job: job "+id)
	d.want(output.ExitFailure, "job submit send 1 --tenant acme --key k", "--key: this key made job "+id)

	d.stdin = "\ufeff[1,\r\n 2]\r\n"
	d.ok("job submit send - --tenant acme --unique u --on-conflict replace --delay 1h", "No new job")
	d.ok("job get "+id, "Payload [1,2]", "Backoff 2h to 2h", "Labels a=b,c=d, e=")
	d.ok("job submit send --dry-run", "Would submit 1 job")
	if got := d.counts().Waiting; got != 1 {
		t.Errorf("got %d jobs, want 1", got)
	}
}

func TestAFaultNamesItsFlagAndChangesNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	id := d.submit("a")
	for line, says := range map[string]string{
		"job":                                             "job submit",
		"job submit":                                      "KIND, or --file",
		"job submit ''":                                   "KIND: ",
		"job submit a {a:1}":                              "PAYLOAD: invalid JSON",
		"job submit a --delay 30":                         "--delay: ",
		"job submit a --at '2090-01-01 09:00'":            "give a --zone",
		"job submit a --at x --dry-run":                   "--at: ",
		"job submit a --tenant ''":                        "--tenant: ",
		"job submit a --tenant M\xfcller":                 "not UTF-8",
		"job submit a --label x":                          "--label: expected name=value",
		"job submit a --label x=1 --label x=2":            "more than once",
		"job submit a --unique u --on-conflict x":         "--on-conflict: ",
		"job submit a --backoff-base 2h --backoff-max 1s": "--backoff-max: ",
		"job submit --file - --priority urgent":           "--priority: ",
		"job edit " + id:                                  "nothing to change",
		"job get 0x10":                                    "expected a job's id",
		"job list --state sleeping":                       "--state: ",
		"job cancel --kind a":                             "--all",
		"job cancel --kind b " + id:                       "--kind goes with filters",
		"job cancel --dry-run " + id:                      "--dry-run goes with filters",
		"job cancel --state running --all":                "--force and --state running",
		"job purge":                                       "--all",
		"job purge --all --tenant ''":                     "--tenant: a filter cannot be null or empty",
		"job purge --all --label a=b --label c=d":         "--label is given more than once",
		"job purge --all --since 0":                       "--since: ",
		"stats --server ftp://127.0.0.1":                  "--server: ",
	} {
		d.want(output.ExitUsage, line, says)
	}
	if got := d.counts(); got != (job.Counts{Waiting: 1, Due: 1}) {
		t.Errorf("got %+v, want the one job as it was", got)
	}
}

func TestOneJobIsExplainedEditedAwaitedAndCancelled(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	id := d.submit("a --delay 1h")
	reasons, err := d.client.Explain(t.Context(), d.job(id).ID)
	d.must(err)
	d.ok("job get "+id, "Why "+reasons[0].Text[:10])
	d.want(output.ExitFailure, "job wait --timeout 50ms "+id, "has not finished within 50ms")
	d.ok("job edit --delay 0 --priority low --max-attempts 2 --payload 1.0 "+id, "Priority low", "Attempts 0 of 2", "Payload 1.0")
	d.finish(1, "no such user\nat line 3")
	d.want(output.ExitFailure, "job wait --json "+id, `"state":"dead"`, "is dead: no such user")
	d.ok("job get "+id, "Errors Attempt 1", "\n no such user\n at line 3\n")
	d.ok("job replay "+id, "waiting again")
	d.finish(1, "")
	d.ok("job wait "+id, `succeeded: {"ok":1.50}`)

	running, keyed := d.submit("a"), d.submit("a --delay 1h --key k --tenant acme")
	_, _, err = d.client.Lease(t.Context(), client.LeaseRequest{Worker: "w2", Wait: time.Minute})
	d.must(err)
	d.ok("workers", "w2 default 1")
	d.want(output.ExitFailure, "job cancel "+running, "running")
	d.want(output.ExitFailure, "job cancel --force 1 "+running, "there is no job 1", "Job "+running+" is cancelled")
	d.want(output.ExitFailure, "job cancel --key k")
	d.ok("job cancel --key k --tenant acme")
	d.want(output.ExitFailure, "job wait "+id+" "+keyed, "succeeded", "job "+keyed+" is cancelled")
}

func TestTheLineThatCausesSuggestsReplaysThatGroupAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.ok("job causes", "no dead jobs")
	d.stdin = strings.Repeat(`{"kind":"mail"}`+"\n", 101)
	d.ok("job submit --file -")
	d.finish(101, "connection refused")
	d.submit("mail")
	d.finish(1, "no such user")
	if listed := d.ok("job list --state dead --since 1h", "newest 50", "dead mail default default 1/20"); strings.Count(listed, "\n") != 1+50 {
		t.Errorf("got the table:\n%s", listed)
	}
	if got := len(objectsOf[job.Job](d, "job list --error refused")); got != 101 {
		t.Errorf("--json listed %d jobs, want all 101", got)
	}
	shown := d.ok("job causes", "101 dead jobs of the kind mail", "Error connection refused", "1 dead job of", "--server "+d.server)
	d.ok(regexp.MustCompile(`ninesharp (job replay .*)`).FindStringSubmatch(shown)[1], "Replayed 101 jobs, spread over 1m")
	if got := d.counts(); got.Dead != 1 || got.Waiting != 101 || got.Due == 101 {
		t.Errorf("got %+v", got)
	}
}

func TestUsersTextCannotActOnTheTerminal(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const name, text = "a\u202eb\u2066", "\x1b[2J\a\r\x7f\u009b31m\u202e"
	id := d.submit(name + " --tenant " + name + " --label " + name + "=" + name + ` '"\u001b` + "\x7f\u009b\u202e" + `"'`)
	d.finish(1, text)
	d.ok("schedule set " + name + " --cron @daily --missed once --kind " + name + " --owner " + name)
	d.ok("token create --role viewer " + name)
	for _, line := range []string{"job get " + id, "job list", "job causes", "schedule list", "schedule get " + name, "tenant list", "tenant get " + name, "token list"} {
		d.ok(line, `a\u202eb\u2066`)
		d.ok(line+" --json", `a\u202eb\u2066`)
	}
	d.want(output.ExitFailure, "job wait "+id, `\x1b[2J\a\r\x7f\u009b31m\u202e`)
	d.want(output.ExitUsage, "job '"+text+"'")
	d.want(output.ExitFailure, "job submit --file "+d.save("jobs", `{"kind":"a","\u001b[2J":1}`), "line 1")
	if j := d.job(id); j.Kind != name || strings.TrimSpace(j.Errors[0].Error) != strings.TrimSpace(text) {
		t.Errorf("--json changed the values: %q, %q", j.Kind, j.Errors[0].Error)
	}
}

// This test sets variables, so it is not parallel.
func TestVariablesMayNarrowACommandButNotConsentToIt(t *testing.T) {
	d := newDesk(t)
	t.Setenv("NINESHARP_SHARDS", "many") // of another command
	t.Setenv("NINESHARP_ALL", "true")
	t.Setenv("NINESHARP_QUEUE", "images")
	t.Setenv("NINESHARP_JOB_TENANT", "acme") // as under ninesharp work
	t.Setenv("NINESHARP_JOB_KEY", "k")
	id := d.submit("a")
	if j := d.job(id); j.Queue != job.Default || j.Tenant != job.Default || j.Key == "k" {
		t.Errorf("got the queue %q, tenant %q and key %q", j.Queue, j.Tenant, j.Key)
	}
	d.want(output.ExitUsage, "job purge", "--all")
	t.Setenv("NINESHARP_JOB_SUBMIT_QUEUE", "images")
	d.ok("job submit a", "Taking --queue from NINESHARP_JOB_SUBMIT_QUEUE")
	t.Setenv("NINESHARP_JOB_PURGE_ALL", "true")
	d.ok("job purge", "Taking --queue from NINESHARP_QUEUE", "Purged 1 job.")
	d.ok("job cancel "+id, "is cancelled")
	t.Setenv("NINESHARP_DRY_RUN", "true")
	d.ok("job purge --queue default", "Would purge 1 job.")
}
