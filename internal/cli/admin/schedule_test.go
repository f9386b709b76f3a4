package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

func TestAScheduleFromSetToDelete(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const name = " 'a/b c' --tenant acme"
	d.want(output.ExitUsage, "schedule set --cron @daily --kind a"+name, "--missed: ", `"once" runs only the latest`)
	d.want(output.ExitUsage, "schedule set --cron @daily --kind a --missed all --max-attempts 0"+name, "--max-attempts: ")
	d.ok("schedule set --json --cron '0 2 * * *' --zone Asia/Tokyo --dst-gap skip --dst-repeat both --missed skip --grace 1m --catch-up 1h --overlap wait"+
		" --ends-at '2090-01-01 00:00' --owner me --kind report --queue q --label a=b --jitter 1s --expires-after 1h --payload '"+awkwardPayload+"'"+name,
		`"dst_gap":"skip","dst_repeat":"both","missed":"skip","grace":"60s","catch_up":"3600s","overlap":"wait"`, `"ends_at":"2089-12-31T15:00:00.000Z","owner":"me"`,
		`"payload":`+awkwardPayload+`,"queue":"q"`, `"jitter":"1s"`, `"expires_after":"3600s","labels":{"a":"b"}`)
	d.ok("schedule list --owner me", "a/b c acme 0 2 * * * Asia/Tokyo report me", "02:00:00+09:00")
	d.ok("schedule list --tenant other", "no such schedules")
	d.ok("forecast", "BUSIEST MINUTE")
	d.ok("schedule pause" + name)
	d.ok("schedule get"+name, "Next run none while paused", "Missed skip, with a grace of 1m")
	d.ok("schedule resume"+name, "02:00:00+09:00")
	d.ok("schedule trigger --key k"+name, "Submitted job")
	d.ok("schedule trigger --key k"+name, "No new job")
	d.ok("schedule set --cron @daily --kind a --missed all" + name)
	const past = "schedule backfill --from '2020-01-01 00:00' --to '2020-01-03 00:00' --zone UTC"
	d.want(output.ExitUsage, past+name, "add --force")
	d.ok(past+" --force"+name, "Made 3 jobs.")
	d.ok("schedule delete" + name)
	d.want(output.ExitFailure, "schedule get"+name)
	d.ok("schedule preview '30 2 * * *' --zone Europe/Berlin --after '2030-03-30 12:00' --count 2", "Sun 2030-03-31 03:00:00+02:00", "Mon 2030-04-01 02:30:00+02:00")
	d.want(output.ExitUsage, "schedule preview '* *'", "CRON: ")
}

func scheduleLine(name string) string {
	return fmt.Sprintf("  - {name: %s, cron: '0 0 29 2 *', missed: once, job: {kind: a}}\n", name)
}

func (d *desk) wantSchedules(want ...string) {
	d.t.Helper()
	var got []string
	for _, s := range objectsOf[job.Schedule](d, "schedule list") {
		got = append(got, s.Tenant+"/"+s.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		d.t.Errorf("got the schedules %.200q, want %q", got, want)
	}
}

func TestApplyShowsItsChangesAndPrunesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.ok("schedule set theirs --cron @daily --missed once --kind a --owner them")
	d.ok("schedule set old --cron @daily --missed once --kind a --owner us --tenant acme")
	d.stdin = "schedules:\n" + scheduleLine("same") + scheduleLine("edited")
	d.ok("schedule apply - --owner us", "Created 2, updated 0, deleted 0; 0 unchanged.")
	d.ok("schedule pause same")

	d.stdin = "schedules:\n" + scheduleLine("same") + scheduleLine("new") + `
  - name: edited
    cron: 0 0 29 2 *
    missed: all
    job: {kind: a, payload: {z: 1.10, a: no}}`
	d.want(output.ExitUsage, "schedule apply - --prune", "--owner")
	d.want(output.ExitUsage, "schedule apply - --prune --owner ''", "--owner")
	d.ok("schedule apply - --owner us --prune --dry-run", "create new, next run: ", "delete old (tenant acme)",
		"update edited\n missed: \"once\" -> \"all\"\n job.payload: null -> {\"z\":1.10,\"a\":\"no\"}\n", "Would create 1, update 1, delete 1; 1 unchanged.")
	d.ok("schedule apply - --owner us --prune --dry-run --tenant default", "delete 0;")
	d.wantSchedules("acme/old", "default/edited", "default/same", "default/theirs")
	d.ok("schedule get edited", "Missed once")

	d.ok("schedule apply - --owner us --prune --json", `"change":"create"`, `"change":"delete"`)
	d.wantSchedules("default/edited", "default/new", "default/same", "default/theirs")
	d.ok("schedule get edited --json", `"payload":{"z":1.10,"a":"no"}`)
	d.ok("schedule get same", "none while paused")
	d.ok("schedule apply - --owner us --prune", "Created 0, updated 0, deleted 0; 3 unchanged.")
}

func TestApplyFindsAFaultInALaterBatchBeforeItChangesAnything(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.ok("schedule set kept --cron @daily --missed once --kind a --owner us")
	var good strings.Builder
	good.WriteString("schedules:\n")
	for i := range job.MaxBatch {
		good.WriteString(scheduleLine("s" + digits(i)))
	}
	for text, says := range map[string]string{
		good.String() + "  - name: a\n    missed: once\n    job: {kind: a}\n    cron: 61 * * * *\n": "s.yaml: line 1005: cron: ",
		good.String() + scheduleLine("s0"):                 "line 1002: name: the schedule \"s0\" is given more than once, first on line 2",
		"schedules:\n" + scheduleLine("a, owner: them"):    `line 2: owner: "them" differs from --owner`,
		"schedules:\n" + scheduleLine("a, overlapp: skip"): `line 2: overlapp: unknown field`,
		"# cut short\n": "expected a list",
	} {
		d.want(output.ExitFailure, "schedule apply --owner us --prune "+d.save("s.yaml", text), says, "Nothing was changed")
	}
	d.wantSchedules("default/kept")
}
