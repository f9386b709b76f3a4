package api_test

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
)

// yearly is a valid schedule with some more fields, each followed by a comma.
func yearly(fields string) string {
	return `{` + fields + `"cron":"@yearly","missed":"once","job":{"kind":"k"}}`
}

func TestSchedules_PutReadPausedAndDeleted(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		const body = `{"cron":"0 2 * * *","zone":"europe/berlin","missed":"ONCE","starts_at":"2090-01-31 00:00",
			"job":{"kind":"report","payload":{"b": 1.10, "a": "<&>"},"jitter":"5m"}}`
		const next = `next_run_at="2090-01-31T01:00:00.000Z"`
		f.do("PUT /v1/schedules/nightly", body).expect(201, next)
		f.do("PUT /v1/schedules/nightly", body).expect(200, next)
		f.do("GET /v1/schedules/nightly", "").expect(200, next, `name="nightly"`, `tenant="default"`, `cron="0 2 * * *"`, `zone="Europe/Berlin"`,
			`dst_gap="shift"`, `dst_repeat="first"`, `missed="once"`, `grace="900s"`, "catch_up=null", `overlap="allow"`,
			`starts_at="2090-01-30T23:00:00.000Z"`, "ends_at=null", "paused=false", "last_run_at=null", "last_job=null", "skipped=0",
			`job.payload={"b":1.10,"a":"<&>"}`, `job.jitter="300s"`, `job.queue="default"`, "job.max_attempts=20", `job.timeout="3600s"`)

		f.do("PATCH /v1/schedules/nightly", `{"paused":true}`).expect(200, "paused=true", "next_run_at=null")
		f.do("PUT /v1/schedules/nightly", body).expect(200, "paused=true")
		f.do("PATCH /v1/schedules/nightly", `{"paused":false}`).expect(200, "paused=false", next)
		f.do("PUT /v1/schedules/nightly", yearly(`"paused":true,`)).expect(200, "paused=true")
		f.do("PATCH /v1/schedules/nightly", `{}`).expectProblem(400, job.ErrInvalid, "paused", "required")

		f.do("GET /v1/schedules/nightly?tenant=acme", "").expectProblem(404, job.ErrNotFound, "", "")
		f.do("DELETE /v1/schedules/nightly", "").expect(204)
		f.do("DELETE /v1/schedules/nightly", "").expectProblem(404, job.ErrNotFound, "", "")
		f.do("PATCH /v1/schedules/nightly", `{"paused":true}`).expectProblem(404, job.ErrNotFound, "", "")
		f.do("POST /v1/schedules/nightly/trigger", "").expectProblem(404, job.ErrNotFound, "", "")
	})
}

func TestSchedules_FireWithTheirJobsSettings(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.startTicker()
		f.do("PUT /v1/schedules/beat", `{"cron":"* * * * * *","missed":"all","tenant":"acme",
			"job":{"kind":"k","payload":[1],"priority":"high","max_attempts":3,"labels":{"a":"b"}}}`).expect(201)
		f.lease().expect(201, `job.schedule="beat"`, `job.tenant="acme"`, "job.payload=[1]", `job.priority="high"`, "job.max_attempts=3", `job.labels={"a":"b"}`)
	})
}

func TestSchedules_AnyNameWorksOnEveryRoute(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		for _, name := range []string{"batch", "batches", "trigger", "a/trigger", "a/", "..", "100%", "{x}", "Müller & Co", "a+b?c#d"} {
			named := []string{"name=" + strconv.Quote(name), "tenant=" + strconv.Quote(name)}
			body := yearly(fmt.Sprintf(`"name":%q,"tenant":%q,`, name, name))
			location := f.do("PUT /v1/schedules/"+url.PathEscape(name), body).expect(201, named...).header.Get("Location")
			path, query, _ := strings.Cut(location, "?")
			f.do("PUT "+location, yearly("")).expect(200, named...)
			f.do("GET "+location, "").expect(200, named...)
			f.do("POST "+path+"/trigger?"+query, "").expect(201, "schedule="+strconv.Quote(name))
			f.do("PATCH "+location, `{"paused":true}`).expect(200, named...)
			f.do("DELETE "+location, "").expect(204)
		}
		f.do("PUT /v1/schedules/a/b", yearly("")).expectProblem(404, job.ErrNotFound, "", "%2F")
	})
}

func TestSchedules_InvalidOneIsRefused(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		inJob := func(field string) string { return strings.Replace(yearly(""), `"kind"`, field+`,"kind"`, 1) }
		for _, c := range []badInput{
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
			f.do("PUT /v1/schedules/s?tenant=acme", c.input).expectProblem(400, job.ErrInvalid, c.field, c.cause)
		}
		f.do("GET /v1/schedules", "").expect(200, "schedules=[]", "next=null")
	})
}

func TestSchedules_BatchIsCheckedWholeAndListedInPages(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		batch := func(items ...string) reply {
			return f.do("POST /v1/schedules/batch", `{"schedules":[`+strings.Join(items, ",")+`]}`)
		}
		a, b := yearly(`"name":"a","owner":"app",`), yearly(`"name":"b",`)
		batch(a, yearly("")).expectProblem(400, job.ErrInvalid, "schedules[1].name", "required")
		batch(a, b, yearly(`"name":"a","tenant":"default",`)).expectProblem(400, job.ErrInvalid, "schedules[2].name", "more than once")
		f.do("GET /v1/schedules", "").expect(200, "schedules=[]")
		batch().expect(200, "schedules=[]")
		batch(b, a, yearly(`"name":"a","tenant":"acme","owner":"app",`)).expect(200, `schedules.#.name=["b","a","a"]`)

		for filter, want := range map[string]string{
			"": "acme/a default/a default/b", "&tenant=default": "default/a default/b", "&owner=app": "acme/a default/a", "&tenant=acme&owner=x": "",
		} {
			var got []string
			cursor := ""
			for {
				page := f.do("GET /v1/schedules?limit=1"+filter+cursor, "").expect(200)
				for _, s := range gjson.Get(page.body, "schedules").Array() {
					got = append(got, s.Get("tenant").Str+"/"+s.Get("name").Str)
				}
				if page.raw("next") == "null" {
					break
				}
				cursor = "&cursor=" + gjson.Get(page.body, "next").Str
			}
			slices.Sort(got)
			if strings.Join(got, " ") != want {
				t.Errorf("%q lists %q, want %q", filter, got, want)
			}
		}
		f.do("GET /v1/schedules?owner=", "").expectProblem(400, job.ErrInvalid, "owner", "empty")
		f.do("GET /v1/schedules?tenant=", "").expectProblem(400, job.ErrInvalid, "tenant", "empty")
	})
}

func TestSchedules_MadeByAJobWithCron(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		with := func(fields string) string {
			return `{` + fields + `"kind":"k","payload":7,"cron":"@yearly","missed":"skip"}`
		}
		if got := f.submit(with(`"key":"yearly","tenant":"a b",`)); got != "/v1/schedules/yearly?tenant=a+b" {
			t.Errorf("got the location %q", got)
		}
		f.do("POST /v1/jobs", with(`"tenant":"a b",`), "Idempotency-Key: yearly").expect(200, `name="yearly"`, "job.payload=7")
		first, second := f.submit(with("")), f.submit(with(`"run_at":null,`))
		if first == second || strings.Contains(first, "?") {
			t.Errorf("got the locations %q and %q", first, second)
		}
		f.do("GET "+first, "").expect(200, `job.kind="k"`, `missed="skip"`)

		f.do("POST /v1/jobs", with(`"key":"a",`), "Idempotency-Key: b").expectProblem(400, job.ErrInvalid, "key", "differs")
		f.do("POST /v1/jobs", with(`"key":"`+strings.Repeat("k", 129)+`",`)).expectProblem(400, job.ErrInvalid, "key", "128")
		f.do("POST /v1/jobs", with(`"delay":"1m",`)).expectProblem(400, job.ErrInvalid, "delay", "no meaning with cron")
		f.do("POST /v1/jobs", `{"kind":"k","cron":"@daily"}`).expectProblem(400, job.ErrInvalid, "missed", `"all" runs each`)
		f.do("POST /v1/jobs", with(`"name":"n",`)).expectProblem(400, job.ErrInvalid, "name", `"key" names`)
		f.do("POST /v1/jobs", `{"kind":"k","corn":"@daily","missed":"all"}`).expectProblem(400, job.ErrInvalid, "corn", `did you mean "cron"`)
		f.expectWaiting(0)

		f.do("POST /v1/jobs/batch", batchOf(2, with(`"key":"x",`))).expectProblem(400, job.ErrInvalid, "jobs[1].key", "more than once")
		f.do("POST /v1/jobs/batch", batchOf(2, with(""))).expect(200, `jobs.#.missed=["skip","skip"]`)
		mixed := `{"jobs":[` + with("") + `,{"kind":"k"},` + with(`"key":"own",`) + `,{"kind":"k"}]}`
		f.do("POST /v1/jobs/batch", mixed, "Idempotency-Key: K").expect(200, `jobs.0.name="K/0"`, `jobs.1.state="waiting"`, `jobs.2.name="own"`, `jobs.3.state="waiting"`)
		f.do("POST /v1/jobs/batch", mixed, "Idempotency-Key: K").expect(200, `jobs.0.name="K/0"`, `jobs.1.key="K/1"`, `jobs.3.key="K/3"`)
		f.expectWaiting(2)
	})
}

func TestSchedules_TriggerMakesOneJobForAKey(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.do("PUT /v1/schedules/s", yearly("")).expect(201)
		first := f.do("POST /v1/schedules/s/trigger", "", "Idempotency-Key: a").expect(201, `state="waiting"`, `schedule="s"`, "errors=[]")
		f.do("POST /v1/schedules/s/trigger", "", "Idempotency-Key: a").expect(200, "id="+first.raw("id"), "duplicate=true")
		f.do("GET "+first.header.Get("Location"), "").expect(200, "id="+first.raw("id"))
		f.do("POST /v1/schedules/s/trigger", "").expect(201)
		f.do("POST /v1/schedules/s/trigger", "").expect(201)
		f.expectWaiting(3)
	})
}

func TestSchedules_BackfillMakesTheMissingJobs(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.do("PUT /v1/schedules/s", `{"cron":"@hourly","missed":"all","job":{"kind":"k"}}`).expect(201)
		hour := time.Now().UTC().Truncate(time.Hour)
		backfill := func(from, to time.Duration, more string) reply {
			at := func(hours time.Duration) string { return hour.Add(hours).Format(time.DateTime) }
			return f.do("POST /v1/schedules/s/backfill", fmt.Sprintf(`{"from":%q,"to":%q,"zone":"UTC"%s}`, at(from), at(to), more))
		}
		const h = time.Hour
		backfill(-3*h, -h, "").expect(200, "count=3")
		backfill(-5*h, -h, "").expect(200, "count=2")
		backfill(-h, -2*h, "").expectProblem(400, job.ErrInvalid, "to", "after the start")
		backfill(-h, 5*h, "").expect(400, `field="to"`)
		backfill(-1000*h, -999*h, "").expect(400)
		backfill(-1000*h, -999*h, `,"force":true`).expect(200, "count=2")
		f.expectWaiting(7)
	})
}

func TestCron_PreviewListsTheNextOccasions(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		preview := func(body string) reply { return f.do("POST /v1/cron/preview", body) }
		preview(`{"cron":"@daily"}`).expect(200, "next.#=5")
		preview(`{"cron":"@every 90s","after":"2030-01-01T00:00:07Z","count":2}`).expect(200, `next=["2030-01-01T00:01:37.000Z","2030-01-01T00:03:07.000Z"]`)
		preview(`{"cron":"CRON_TZ=Europe/Berlin 30 2 * * *","dst_repeat":"both","after":"2030-10-27 00:00","count":2}`).
			expect(200, `next=["2030-10-27T00:30:00.000Z","2030-10-27T01:30:00.000Z"]`)
		preview(`{"cron":"@daily","count":1001}`).expectProblem(400, job.ErrInvalid, "count", "1000")
		preview(`{"cron":"@daily","after":"2030-01-01 00:00"}`).expectProblem(400, job.ErrInvalid, "after", "ambiguous")

		last := gjson.Get(preview(`{"cron":"0 0 * 2 1#5","count":1000}`).expect(200).body, "next.@reverse.0").Str
		if _, err := time.Parse(time.RFC3339, last); err != nil {
			t.Errorf("the preview of a rare rule ends in %q: %v", last, err)
		}
	})
}
