package api_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/schedules"
)

// tick runs the ticker, which turns occasions into jobs.
func (n *node) tick() {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := schedules.Run(ctx, schedules.Config{Store: n.store, Logger: slog.New(slog.DiscardHandler)}); err != nil {
			n.t.Error(err)
		}
	})
	n.t.Cleanup(func() {
		cancel()
		running.Wait()
	})
}

// yearly is a valid schedule with some more fields, each followed by a comma.
func yearly(fields string) string {
	return `{` + fields + `"cron":"@yearly","missed":"once","job":{"kind":"k"}}`
}

func TestAScheduleIsPutReadPausedAndDeleted(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		const body = `{"cron":"0 2 * * *","zone":"europe/berlin","missed":"ONCE","starts_at":"2090-01-31 00:00",
			"job":{"kind":"report","payload":{"b": 1.10, "a": "<&>"},"jitter":"5m"}}`
		const next = `next_run_at="2090-01-31T01:00:00.000Z"`
		n.do("PUT /v1/schedules/nightly", body).is(201, next)
		n.do("PUT /v1/schedules/nightly", body).is(200, next)
		n.do("GET /v1/schedules/nightly", "").is(200, next, `name="nightly"`, `tenant="default"`, `cron="0 2 * * *"`, `zone="Europe/Berlin"`,
			`dst_gap="shift"`, `dst_repeat="first"`, `missed="once"`, `grace="900s"`, "catch_up=null", `overlap="allow"`,
			`starts_at="2090-01-30T23:00:00.000Z"`, "ends_at=null", "paused=false", "last_run_at=null", "last_job=null", "skipped=0",
			`job.payload={"b":1.10,"a":"<&>"}`, `job.jitter="300s"`, `job.queue="default"`, "job.max_attempts=20", `job.timeout="3600s"`)

		n.do("PATCH /v1/schedules/nightly", `{"paused":true}`).is(200, "paused=true", "next_run_at=null")
		n.do("PUT /v1/schedules/nightly", body).is(200, "paused=true")
		n.do("PATCH /v1/schedules/nightly", `{"paused":false}`).is(200, "paused=false", next)
		n.do("PUT /v1/schedules/nightly", yearly(`"paused":true,`)).is(200, "paused=true")
		n.do("PATCH /v1/schedules/nightly", `{}`).refused(400, job.ErrInvalid, "paused", "required")

		n.do("GET /v1/schedules/nightly?tenant=acme", "").refused(404, job.ErrNotFound, "", "")
		n.do("DELETE /v1/schedules/nightly", "").is(204)
		n.do("DELETE /v1/schedules/nightly", "").refused(404, job.ErrNotFound, "", "")
		n.do("PATCH /v1/schedules/nightly", `{"paused":true}`).refused(404, job.ErrNotFound, "", "")
		n.do("POST /v1/schedules/nightly/trigger", "").refused(404, job.ErrNotFound, "", "")
	})
}

func TestAScheduleFiresWithItsJobsSettings(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.tick()
		n.do("PUT /v1/schedules/beat", `{"cron":"* * * * * *","missed":"all","tenant":"acme",
			"job":{"kind":"k","payload":[1],"priority":"high","max_attempts":3,"labels":{"a":"b"}}}`).is(201)
		n.lease().is(201, `job.schedule="beat"`, `job.tenant="acme"`, "job.payload=[1]", `job.priority="high"`, "job.max_attempts=3", `job.labels={"a":"b"}`)
	})
}

func TestAnyNameWorksOnEveryRouteOfItsLocation(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		for _, name := range []string{"batch", "batches", "trigger", "a/trigger", "a/", "..", "100%", "{x}", "Müller & Co", "a+b?c#d"} {
			named := []string{"name=" + strconv.Quote(name), "tenant=" + strconv.Quote(name)}
			body := yearly(fmt.Sprintf(`"name":%q,"tenant":%q,`, name, name))
			location := n.do("PUT /v1/schedules/"+url.PathEscape(name), body).is(201, named...).header.Get("Location")
			path, query, _ := strings.Cut(location, "?")
			n.do("PUT "+location, yearly("")).is(200, named...)
			n.do("GET "+location, "").is(200, named...)
			n.do("POST "+path+"/trigger?"+query, "").is(201, "schedule="+strconv.Quote(name))
			n.do("PATCH "+location, `{"paused":true}`).is(200, named...)
			n.do("DELETE "+location, "").is(204)
		}
		n.do("PUT /v1/schedules/a/b", yearly("")).refused(404, job.ErrNotFound, "", "%2F")
	})
}

func TestAScheduleThatMakesNoSenseIsRefused(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		inJob := func(field string) string { return strings.Replace(yearly(""), `"kind"`, field+`,"kind"`, 1) }
		for _, c := range []struct{ body, field, cause string }{
			{`{"missed":"all","job":{"kind":"k"}}`, "cron", "required"},
			{`{"schedule":"@daily","missed":"all","job":{"kind":"k"}}`, "schedule", `did you mean "cron"`},
			{`{"cron":"61 * * * *","missed":"all","job":{"kind":"k"}}`, "cron", "61"},
			{`{"cron":"@daily","job":{"kind":"k"}}`, "missed", `"once" runs only the latest`},
			{`{"cron":"@daily","missed":"all"}`, "job", "required"},
			{`{"cron":"@daily","missed":"all","job":{}}`, "job.kind", "required"},
			{`{"cron":"@daily","missed":"all","overlap":"skip","job":{"kind":"k"}}`, "overlap", `"missed":"all"`},
			{yearly(`"overlap":"queue",`), "overlap", "allow, skip or wait"},
			{yearly(`"zone":"Mars/Olympus",`), "zone", "IANA"},
			{yearly(`"dst_gap":"first",`), "dst_gap", "shift or skip"},
			{yearly(`"grace":0,`), "grace", "at least 1s"},
			{yearly(`"catch_up":"999ms",`), "catch_up", "at least 1s"},
			{yearly(`"starts_at":"2090-01-01 00:00",`), "starts_at", "ambiguous"},
			{yearly(`"starts_at":"2090-01-02 00:00Z","ends_at":"2090-01-01 00:00Z",`), "ends_at", "after the start"},
			{yearly(`"name":"other",`), "name", "differs"},
			{yearly(`"tenant":"other",`), "tenant", "differs"},
			{yearly(`"owner":"",`), "owner", "empty"},
			{inJob(`"delay":"1m"`), "job.delay", "starts_at"},
			{inJob(`"expires_at":"2090-01-01 00:00Z"`), "job.expires_at", "ends_at"},
			{inJob(`"expires_after":0`), "job.expires_after", "no expiry"},
			{inJob(`"tenant":"acme"`), "job.tenant", "move it"},
			{inJob(`"key":"k"`), "job.key", "no meaning"},
			{inJob(`"serial":"s"`), "job.serial", "overlap"},
		} {
			n.do("PUT /v1/schedules/s?tenant=acme", c.body).refused(400, job.ErrInvalid, c.field, c.cause)
		}
		n.do("GET /v1/schedules", "").is(200, "schedules=[]", "next=null")
	})
}

func TestABatchOfSchedulesIsCheckedWholeAndListedInPages(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		batch := func(items ...string) reply {
			return n.do("POST /v1/schedules/batch", `{"schedules":[`+strings.Join(items, ",")+`]}`)
		}
		a, b := yearly(`"name":"a","owner":"app",`), yearly(`"name":"b",`)
		batch(a, yearly("")).refused(400, job.ErrInvalid, "schedules[1].name", "required")
		batch(a, b, yearly(`"name":"a","tenant":"default",`)).refused(400, job.ErrInvalid, "schedules[2].name", "more than once")
		n.do("GET /v1/schedules", "").is(200, "schedules=[]")
		batch().is(200, "schedules=[]")
		batch(b, a, yearly(`"name":"a","tenant":"acme","owner":"app",`)).is(200, `schedules.#.name=["b","a","a"]`)

		for filter, want := range map[string]string{
			"": "acme/a default/a default/b", "&tenant=default": "default/a default/b", "&owner=app": "acme/a default/a", "&tenant=acme&owner=x": "",
		} {
			var got []string
			for cursor, more := "", true; more; {
				page := n.do("GET /v1/schedules?limit=1"+filter+cursor, "").is(200)
				for _, s := range gjson.Get(page.body, "schedules").Array() {
					got = append(got, s.Get("tenant").Str+"/"+s.Get("name").Str)
				}
				cursor, more = "&cursor="+gjson.Get(page.body, "next").Str, page.raw("next") != "null"
			}
			if slices.Sort(got); strings.Join(got, " ") != want {
				t.Errorf("%q lists %q, want %q", filter, got, want)
			}
		}
		n.do("GET /v1/schedules?owner=", "").refused(400, job.ErrInvalid, "owner", "empty")
		n.do("GET /v1/schedules?tenant=", "").refused(400, job.ErrInvalid, "tenant", "empty")
	})
}

func TestAJobWithCronMakesASchedule(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		with := func(fields string) string {
			return `{` + fields + `"kind":"k","payload":7,"cron":"@yearly","missed":"skip"}`
		}
		if got := n.submit(with(`"key":"yearly","tenant":"a b",`)); got != "/v1/schedules/yearly?tenant=a+b" {
			t.Errorf("got the location %q", got)
		}
		n.do("POST /v1/jobs", with(`"tenant":"a b",`), "Idempotency-Key: yearly").is(200, `name="yearly"`, "job.payload=7")
		first, second := n.submit(with("")), n.submit(with(`"run_at":null,`))
		if first == second || strings.Contains(first, "?") {
			t.Errorf("got the locations %q and %q", first, second)
		}
		n.do("GET "+first, "").is(200, `job.kind="k"`, `missed="skip"`)

		n.do("POST /v1/jobs", with(`"key":"a",`), "Idempotency-Key: b").refused(400, job.ErrInvalid, "key", "differs")
		n.do("POST /v1/jobs", with(`"key":"`+strings.Repeat("k", 129)+`",`)).refused(400, job.ErrInvalid, "key", "128")
		n.do("POST /v1/jobs", with(`"delay":"1m",`)).refused(400, job.ErrInvalid, "delay", "no meaning with cron")
		n.do("POST /v1/jobs", `{"kind":"k","cron":"@daily"}`).refused(400, job.ErrInvalid, "missed", `"all" runs each`)
		n.do("POST /v1/jobs", with(`"name":"n",`)).refused(400, job.ErrInvalid, "name", `"key" names`)
		n.do("POST /v1/jobs", `{"kind":"k","corn":"@daily","missed":"all"}`).refused(400, job.ErrInvalid, "corn", `did you mean "cron"`)
		n.hasWaiting(0)

		n.do("POST /v1/jobs/batch", batchOf(2, with(`"key":"x",`))).refused(400, job.ErrInvalid, "jobs[1].key", "more than once")
		n.do("POST /v1/jobs/batch", batchOf(2, with(""))).is(200, `jobs.#.missed=["skip","skip"]`)
		mixed := `{"jobs":[` + with("") + `,{"kind":"k"},` + with(`"key":"own",`) + `,{"kind":"k"}]}`
		n.do("POST /v1/jobs/batch", mixed, "Idempotency-Key: K").is(200, `jobs.0.name="K/0"`, `jobs.1.state="waiting"`, `jobs.2.name="own"`, `jobs.3.state="waiting"`)
		n.do("POST /v1/jobs/batch", mixed, "Idempotency-Key: K").is(200, `jobs.0.name="K/0"`, `jobs.1.key="K/1"`, `jobs.3.key="K/3"`)
		n.hasWaiting(2)
	})
}

func TestATriggerMakesOneJobForAKey(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("PUT /v1/schedules/s", yearly("")).is(201)
		first := n.do("POST /v1/schedules/s/trigger", "", "Idempotency-Key: a").is(201, `state="waiting"`, `schedule="s"`, "errors=[]")
		n.do("POST /v1/schedules/s/trigger", "", "Idempotency-Key: a").is(200, "id="+first.raw("id"), "duplicate=true")
		n.do("GET "+first.header.Get("Location"), "").is(200, "id="+first.raw("id"))
		n.do("POST /v1/schedules/s/trigger", "").is(201)
		n.do("POST /v1/schedules/s/trigger", "").is(201)
		n.hasWaiting(3)
	})
}

func TestABackfillMakesTheJobsThatARangeLacks(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("PUT /v1/schedules/s", `{"cron":"@hourly","missed":"all","job":{"kind":"k"}}`).is(201)
		hour := time.Now().UTC().Truncate(time.Hour)
		backfill := func(from, to time.Duration, more string) reply {
			at := func(hours time.Duration) string { return hour.Add(hours).Format(time.DateTime) }
			return n.do("POST /v1/schedules/s/backfill", fmt.Sprintf(`{"from":%q,"to":%q,"zone":"UTC"%s}`, at(from), at(to), more))
		}
		const h = time.Hour
		backfill(-3*h, -h, "").is(200, "count=3")
		backfill(-5*h, -h, "").is(200, "count=2")
		backfill(-h, -2*h, "").refused(400, job.ErrInvalid, "to", "after the start")
		backfill(-h, 5*h, "").is(400, `field="to"`)
		backfill(-1000*h, -999*h, "").is(400)
		backfill(-1000*h, -999*h, `,"force":true`).is(200, "count=2")
		n.hasWaiting(7)
	})
}

func TestAPreviewListsTheNextOccasions(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		preview := func(body string) reply { return n.do("POST /v1/cron/preview", body) }
		preview(`{"cron":"@daily"}`).is(200, "next.#=5")
		preview(`{"cron":"@every 90s","after":"2030-01-01T00:00:07Z","count":2}`).is(200, `next=["2030-01-01T00:01:37.000Z","2030-01-01T00:03:07.000Z"]`)
		preview(`{"cron":"CRON_TZ=Europe/Berlin 30 2 * * *","dst_repeat":"both","after":"2030-10-27 00:00","count":2}`).
			is(200, `next=["2030-10-27T00:30:00.000Z","2030-10-27T01:30:00.000Z"]`)
		preview(`{"cron":"@daily","count":1001}`).refused(400, job.ErrInvalid, "count", "1000")
		preview(`{"cron":"@daily","after":"2030-01-01 00:00"}`).refused(400, job.ErrInvalid, "after", "ambiguous")

		last := gjson.Get(preview(`{"cron":"0 0 * 2 1#5","count":1000}`).is(200).body, "next.@reverse.0").Str
		if _, err := time.Parse(time.RFC3339, last); err != nil {
			t.Errorf("the preview of a rare rule ends in %q: %v", last, err)
		}
	})
}
