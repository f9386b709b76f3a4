package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestJobsAreListedNewestFirstByFilter(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("GET /v1/jobs", "").is(200, "jobs=[]", "next=null")
		for i := range 3 {
			n.submit(fmt.Sprintf(`{"kind":"mail","payload":%d,"tenant":"a/b","key":%d,"labels":{"to":"x=%d"}}`, i, i, i%2))
		}
		first := n.do("GET /v1/jobs?limit=2&state=WAITING", "").is(200, "jobs.#.payload=[2,1]", "jobs.0.errors=[]")
		n.do("GET /v1/jobs?limit=1&state=waiting&cursor="+strings.Trim(first.raw("next"), `"`), "").is(200, "jobs.#.payload=[0]", "next=null")
		n.do("GET /v1/jobs?label=to=x=0&tenant=a%2Fb", "").is(200, "jobs.#.payload=[2,0]")
		n.do("GET /v1/jobs?key=1", "").is(200, "jobs.#.payload=[1]")
		n.do("GET /v1/jobs?until=2020-01-01+10:00&zone=Asia/Tokyo", "").is(200, "jobs=[]")
		n.do("GET /v1/jobs?label=to", "").refused(400, job.ErrInvalid, "label", "name=value")
		n.do("GET /v1/jobs?cursor=bm8h", "").refused(400, job.ErrInvalid, "cursor", "earlier page")
	})
}

func TestABulkActionThatIsUnclearChangesNothing(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.submit(`{"kind":"mail"}`)
		for _, name := range []string{"state", "kind", "tenant", "queue", "schedule", "key", "label", "error", "cause", "since", "until"} {
			n.do("GET /v1/jobs?"+name+"=", "").refused(400, job.ErrInvalid, name, "null or empty")
			for _, value := range []string{`null`, `""`} {
				n.do("POST /v1/jobs/purge", fmt.Sprintf(`{"all":true,%q:%s}`, name, value)).refused(400, job.ErrInvalid, name, "null or empty")
			}
		}
		for _, test := range [][4]string{
			{"purge", ``, "all", "dry_run"},
			{"purge", `{"all":false,"kind":"mail"}`, "all", "dry_run"},
			{"purge", `{"all":true,"tennant":"a"}`, "tennant", `"tenant"`},
			{"purge", `{"all":true,"state":" "}`, "state", "expected"},
			{"purge", `{"all":true,"until":"0001-01-01T00:00:00Z"}`, "until", "expected"},
			{"purge", fmt.Sprintf(`{"all":true,"error":"%04097d"}`, 0), "error", "at most 4096 bytes"},
			{"purge?tenant=a", `{"all":true}`, "tenant", ""},
			{"cancel", `{"all":true,"spread":"1m"}`, "spread", ""},
			{"cancel", `{"all":true,"state":"running"}`, "force", "go together"},
			{"cancel", `{"all":true,"state":"succeeded"}`, "state", "not succeeded"},
			{"replay", `{"all":true,"state":"waiting"}`, "state", "not waiting"},
		} {
			n.do("POST /v1/jobs/"+test[0], test[1]).refused(400, job.ErrInvalid, test[2], test[3])
		}
		n.do("POST /v1/jobs/purge", `{"all":true,"dry_run":true}`).is(200, "count=1", "next=null")
		n.hasWaiting(1)
	})
}

func TestDeadJobsAreGroupedReplayedCancelledAndPurged(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("POST /v1/jobs/batch", batchOf(4, `{"kind":"mail"}`)).is(200)
		for i := range 3 {
			n.report(n.lease(), fmt.Sprintf(`{"outcome":"failed","permanent":true,"error":"no user %d"}`, i)).is(204)
		}
		running := n.lease()
		group := n.do("GET /v1/causes", "").is(200, "causes.#.count=[3]", `causes.0.error="no user 2"`, `causes.0.kind="mail"`)
		n.do("POST /v1/jobs/replay", `{"all":true,"spread":"30d","cause":`+group.raw("causes.0.cause")+`}`).is(200, "count=3", "next=null")
		n.do("GET /v1/jobs/"+group.raw("causes.0.job")+"/reasons", "").is(200, `reasons.#.code=["not_due"]`)
		n.do("POST /v1/jobs/cancel", `{"all":true}`).is(200, "count=3")
		n.do("POST /v1/jobs/cancel", `{"all":true,"state":"running","force":true}`).is(200, "count=1")
		n.report(running, `{"outcome":"succeeded"}`).refused(409, job.ErrLeaseLost, "", "")
		n.do("POST /v1/jobs/purge", `{"all":true}`).is(200, "count=4")
		n.do("GET /v1/jobs/"+running.raw("job.id")+"/reasons", "").is(404)
	})
}

func TestTheForecastShowsASpikeBeforeItComes(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		nine := time.Now().UTC().Add(3 * time.Hour).Truncate(time.Hour)
		stamp := func(d time.Duration) string { return nine.Add(d).Format(time.RFC3339) }
		put := func(name, fields, inJob string) {
			n.do("PUT /v1/schedules/"+name, `{"missed":"once",`+fields+`,"job":{"kind":"k"`+inJob+`}}`).is(201)
		}
		daily := fmt.Sprintf(`"cron":"0 %d * * *"`, nine.Hour())
		for i := range 4 {
			put(fmt.Sprint("sharp", i), daily, "")
			put(fmt.Sprint("spread", i), daily, `,"jitter":"2m"`)
		}
		put("paused", daily+`,"paused":true`, "")
		put("bounded", fmt.Sprintf(`"cron":"@every 30s","starts_at":%q,"ends_at":%q`, stamp(time.Hour), stamp(time.Hour+time.Minute)), "")
		n.do("POST /v1/jobs/batch", batchOf(5, fmt.Sprintf(`{"kind":"k","run_at":%q}`, stamp(0)))).is(200)

		forecast := n.do("GET /v1/forecast", "").is(200, "minutes.#.waiting=[5,0,0,0]", "minutes.#.scheduled=[6,2,2,1]")
		if at := gjson.Get(forecast.body, "minutes.0.at").Time(); !at.Equal(nine) {
			t.Errorf("the spike is at %s, want %s", at, nine)
		}
	})
}

func TestTheForecastCountsEveryOccasionOfAnInterval(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		n.do("PUT /v1/schedules/s", `{"missed":"once","cron":"@every 5h","job":{"kind":"k"}}`).is(201)
		n.do("GET /v1/forecast", "").is(200, "minutes.#.scheduled=[1,1,1,1]")
	})
}
