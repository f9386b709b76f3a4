package backup_test

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
)

const oddPayload = `{"id":12345678901234567890,"price":1.10,"tags":[],"opts":{},"html":"<a>&","text":"Müller \u00e9\t` + "\u2028" + `"}`

// populate makes something of everything that a store keeps.
func (f *fixture) populate() {
	submit := func(body string) string {
		f.T.Helper()
		f.Advance(time.Millisecond)
		return f.submit(body)
	}
	f.do("PATCH /v1/tenant-defaults", `{"weight":2}`)
	f.do("PATCH /v1/tenants/acme", `{"max_running":50,"max_waiting":1000,"rate":2500.5,"burst":100,"weight":3,"paused":false}`)
	f.do("PATCH /v1/tenants/asleep", `{"paused":true}`)
	f.do("PATCH /v1/queues/stopped", `{"paused":true,"rate":0.5,"burst":2}`)
	_, err := tokens.New(f.Store).Put(f.Ctx, tokens.Token{Token: job.Token{Name: "shop", Role: job.RoleProducer, Tenant: "acme"}, Hash: strings.Repeat("ab", 32)})
	f.Must(err)

	submit(`{"kind":"plain","queue":"plain","tenant":"acme","key":"order \"7\"","priority":"high","labels":{"a":"<b>"},"max_attempts":3,
		"backoff":{"base":"2s","max":"1m"},"timeout":0,"expires_after":"36000d","payload":` + oddPayload + `}`)
	submit(`{"kind":"later","queue":"later","tenant":"{a}","priority":"low","delay":"1h"}`)
	submit(`{"kind":"held","queue":"held","tenant":"asleep"}`)
	submit(`{"kind":"held","queue":"stopped"}`)
	submit(`{"kind":"succeeded","queue":"q","key":"done"}`)
	f.report(f.lease("q"), `{"outcome":"succeeded","result":`+oddPayload+`}`)
	submit(`{"kind":"dead","queue":"dead","tenant":"Müller & Co"}`)
	f.report(f.lease("dead"), `{"outcome":"failed","error":"first\n\t\"line\"","retry_in":0}`)
	f.report(f.lease("dead"), `{"outcome":"failed","error":"no user 7","permanent":true}`)
	f.do("DELETE /v1/jobs/"+submit(`{"kind":"cancelled","serial":"gone","unique":{"key":"gone"}}`), "")
	submit(`{"kind":"expired","expires_after":"1s"}`)

	submit(`{"kind":"running","queue":"running","tenant":"acme"}`)
	lease := f.lease("running").Get("lease").Int()
	for _, save := range []job.Save{
		{Progress: new(0.25), Checkpoint: []byte(`{"row":1.50}`), Step: &job.StepSpec{Name: "charge", Result: []byte(`"<ok>"`)}},
		{Step: &job.StepSpec{Name: "nothing", Result: []byte("null")}},
		{Step: &job.StepSpec{Name: "nap", Sleep: new(job.Duration(time.Minute))}},
	} {
		_, err := f.Save(f.Ctx, protocol.Save{Lease: lease, Save: save})
		f.Must(err)
	}

	submit(`{"kind":"unique","queue":"unique","unique":{"key":"u"},"key":"u1","payload":1}`)
	submit(`{"kind":"unique","queue":"unique","unique":{"key":"u","on_conflict":"replace"},"key":"u2","payload":2}`)

	replayed := submit(`{"kind":"serial","queue":"serial","serial":"line","payload":1}`)
	submit(`{"kind":"serial","queue":"serial","serial":"line","payload":2}`)
	submit(`{"kind":"serial","queue":"serial","serial":"line","payload":3}`)
	f.do("DELETE /v1/jobs/"+replayed, "")
	f.do("POST /v1/jobs/"+replayed+"/replay", "")

	f.do("PUT /v1/schedules/minutely", `{"cron":"* * * * *","zone":"Europe/Berlin","missed":"all","overlap":"wait","owner":"shop","catch_up":"1d",
		"job":{"kind":"minutely","queue":"minutely","payload":`+oddPayload+`}}`)
	f.do("PUT /v1/schedules/alone?tenant=acme", `{"cron":"* * * * *","missed":"once","overlap":"skip","job":{"kind":"alone","queue":"alone","expires_after":"1d"}}`)
	f.do("PUT /v1/schedules/paused", `{"cron":"0 2 * * *","missed":"once","paused":true,"job":{"kind":"paused","queue":"paused"}}`)
	f.do("POST /v1/schedules/paused/trigger", "")
	f.Advance(2 * time.Minute)
	f.want("jobs of the first two minutes", f.tick(), 3)
	f.SweepAll()

	submit(`{"kind":"ticketed","queue":"ticketed"}`)
	absent := storetest.NewSync("absent", 1)
	absent.Queues = []string{"ticketed"}
	f.SendSync(absent)
	f.DispatchAll()
	f.Audit()
}

// work checks that all that populate made is there and behaves as it should, and uses it up.
func (f *fixture) work() {
	one := func(query string) gjson.Result {
		f.T.Helper()
		return f.do("GET /v1/jobs?"+query, "").Get("jobs.0")
	}
	for _, state := range []string{"succeeded", "dead", "cancelled", "expired"} {
		f.want("the job that is "+state, one("state="+state).Get("kind"), state)
	}
	f.want("result", one("key=done").Get("result").Raw, oddPayload)
	f.want("errors", one("state=dead").Get("errors.#.error").Raw, `["first\n\t\"line\"","no user 7"]`)
	f.want("tenant", f.do("GET /v1/tenants/acme", "").Get(`[max_running,max_waiting,rate,burst,weight]`).Raw, "[50,1000,2500.5,100,3]")
	f.want("default", f.do("GET /v1/tenants/new", "").Get("weight"), 2)
	f.want("token", f.do("GET /v1/tokens", "").Get("tokens.0.[name,role,tenant]").Raw, `["shop","producer","acme"]`)
	for _, queue := range []string{"held", "stopped", "later"} {
		storetest.Empty(f.T, "jobs that may start in "+queue, f.leaseAll(queue))
	}

	repeat := f.do("POST /v1/jobs", `{"kind":"plain","tenant":"acme","key":"order \"7\"","payload":`+oddPayload+`}`)
	storetest.Contains(f.T, "the answer to a key's repeat", repeat.Raw, `"duplicate":true`)
	f.want("a key's misuse", f.try("POST /v1/jobs", `{"kind":"plain","tenant":"acme","key":"order \"7\""}`).Get("code"), "key_conflict")
	f.want("payload", f.drain("plain"), []string{oddPayload})

	holder := one("kind=unique").Get("id").Raw
	f.want("a unique key's holder", f.submit(`{"kind":"unique","unique":{"key":"u"}}`), holder)
	f.want("unique", f.drain("unique"), []int{2})
	f.want("a merged key's job", f.submit(`{"kind":"unique","key":"u2","payload":2}`), holder)
	f.want("the serial queue", f.drain("serial"), []int{2, 3, 1})

	f.Advance(time.Minute)
	f.want("jobs of the third minute", f.tick(), 1)
	f.want("passed over", f.do("GET /v1/schedules/alone?tenant=acme", "").Get("skipped"), 2)
	backfill, _ := json.Marshal(map[string]time.Time{"from": startTime.Add(time.Second), "to": f.Now})
	f.want("occasions with no job", f.do("POST /v1/schedules/minutely/backfill", string(backfill)).Get("count"), 0)
	f.want("the schedule's serial queue", f.drain("minutely"), []string{oddPayload, oddPayload, oddPayload})

	f.do("POST /v1/jobs/"+one("state=dead").Get("id").Raw+"/replay", "")
	f.Advance(time.Hour)
	f.SweepAll()
	resumed := f.lease("running")
	f.want("saved", resumed.Get("job.[progress,checkpoint,steps.#.name,steps.#.result]").Raw, `[0.25,{"row":1.50},["charge","nothing","nap"],["<ok>",null]]`)
	f.report(resumed, `{"outcome":"succeeded"}`)
	for _, queue := range []string{"later", "dead", "ticketed", "alone", "paused"} {
		f.want("jobs run in "+queue, len(f.drain(queue)), 1)
	}
	f.Audit()

	f.do("POST /v1/jobs/purge", `{"all":true}`)
	f.Advance(31 * 24 * time.Hour)
	f.SweepAll()
	storetest.Empty(f.T, "keys that outlive the jobs", f.JobKeys())
}
