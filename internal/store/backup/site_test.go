package backup_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/search"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
	"github.com/ninesharp/ninesharp/internal/transfer"
	"github.com/ninesharp/ninesharp/schedules"
)

// founding is where a site's clock starts. It is past, so a real node finds all of a fixture overdue on any day.
var founding = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

// site is the API on a store whose clock the test moves.
type site struct {
	*storetest.Fixture
	t      *testing.T
	url    string
	client *client.Client
	close  func()
}

func openSite(t *testing.T, url, namespace string, shards int, now time.Time) *site {
	t.Helper()
	s := &site{t: t, Fixture: storetest.NewAt(t, store.Config{URL: url, Namespace: namespace, Shards: shards}, now)}
	server := httptest.NewServer(api.New(api.Config{Store: s.Store, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}))
	var err error
	s.url = server.URL
	s.client, err = client.New(server.URL)
	s.must(err)
	s.close = sync.OnceFunc(func() {
		s.client.Close()
		server.Close()
		s.RemoveClock()
		s.Close()
	})
	t.Cleanup(s.close)
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) want(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Fatalf("%s: got %.600s, want %.600s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// do sends a request such as "POST /v1/jobs", which must succeed.
func (s *site) do(route, body string) gjson.Result {
	s.t.Helper()
	reply := s.try(route, body)
	if reply.Get("code").Exists() {
		s.t.Fatalf("%s %.200s: %s", route, body, reply.Raw)
	}
	return reply
}

func (s *site) try(route, body string) gjson.Result {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequest(method, s.url+path, strings.NewReader(body))
	r.Header.Set("Traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
	w := httptest.NewRecorder()
	api.New(api.Config{Store: s.Store}).ServeHTTP(w, r)
	return gjson.Parse(w.Body.String())
}

func (s *site) submit(body string) string {
	s.t.Helper()
	return s.do("POST /v1/jobs", body).Get("id").Raw
}

// submitMany spreads jobs over seven tenants, a millisecond after the last.
func (s *site) submitMany(n int) {
	s.t.Helper()
	s.Advance(time.Millisecond)
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(`{"kind":"bulk","queue":"bulk","tenant":"t%d"}`, i%7)
	}
	s.do("POST /v1/jobs/batch", `{"jobs":[`+strings.Join(items, ",")+`]}`)
}

// lease starts the one job of a queue that may start.
func (s *site) lease(queue string) gjson.Result {
	s.t.Helper()
	leases := s.leaseAll(queue)
	s.want("jobs that may start in "+queue, len(leases), 1)
	return leases[0]
}

func (s *site) leaseAll(queue string) []gjson.Result {
	s.t.Helper()
	return s.do("POST /v1/leases/batch", `{"worker":"w1","seconds":3600,"count":100,"queues":["`+queue+`"]}`).Get("leases").Array()
}

func (s *site) report(lease gjson.Result, body string) {
	s.t.Helper()
	s.do("PUT /v1/jobs/"+lease.Get("job.id").Raw+"/results/"+lease.Get("lease").Raw, body)
}

// drain runs a queue whose jobs go one at a time, and returns their payloads.
func (s *site) drain(queue string) (payloads []string) {
	s.t.Helper()
	for leases := s.leaseAll(queue); len(leases) > 0; leases = s.leaseAll(queue) {
		s.want("jobs running at once in "+queue, len(leases), 1)
		s.report(leases[0], `{"outcome":"succeeded"}`)
		payloads = append(payloads, leases[0].Get("job.payload").Raw)
	}
	return payloads
}

func (s *site) tick() (made int) {
	s.t.Helper()
	for _, sh := range s.Shards() {
		due, _, err := sh.TakeDue(s.t.Context(), 50)
		s.must(err)
		firings, err := schedules.Firings(due)
		s.must(err)
		n, err := sh.Fire(s.t.Context(), firings)
		s.must(err)
		made += n
	}
	return made
}

// listed returns the ids of all jobs as the list gives them, in pages that end inside the store's own.
func (s *site) listed() (ids []int64) {
	s.t.Helper()
	for cursor, first := "", true; first || cursor != ""; first = false {
		var page []job.Job
		var err error
		page, cursor, err = search.New(s.Store).List(s.t.Context(), search.Filter{}, cursor, 150)
		s.must(err)
		for _, j := range page {
			ids = append(ids, j.ID)
		}
	}
	return ids
}

func (s *site) export() []byte {
	s.t.Helper()
	var file bytes.Buffer
	_, err := transfer.Export(s.t.Context(), s.client, &file, func(int, int) {})
	s.must(err)
	return file.Bytes()
}

// importFile returns the counts of records imported, present, imported earlier and in conflict, and the conflicts.
func (s *site) importFile(file []byte, again bool) (counts [4]int, conflicts string, err error) {
	s.t.Helper()
	importer := transfer.Importer{Node: s.client, Again: again, Progress: func(int, int) {}, Conflict: func(line int, detail string) {
		conflicts += fmt.Sprintf("line %d: %s\n", line, detail)
	}}
	result, err := importer.Import(s.t.Context(), bytes.NewReader(file))
	s.Audit()
	return [4]int{result.Imported, result.Present, result.Earlier, result.Conflicts}, conflicts, err
}

// restore imports a file, of which nothing may be in conflict.
func (s *site) restore(file []byte) [4]int {
	s.t.Helper()
	counts, conflicts, err := s.importFile(file, false)
	s.must(err)
	s.want("conflicts", conflicts, "")
	return counts
}

// recordsOf returns a file's records without their checksums. With released, running jobs are as an import leaves them.
func recordsOf(file []byte, released bool) (records []string) {
	lines := strings.Split(strings.TrimSpace(string(file)), "\n")
	for _, line := range lines[1 : len(lines)-1] {
		line = line[:strings.LastIndex(line, `,"crc":`)] + "}"
		if j := gjson.Get(line, "job"); released && j.Get("state").Str == "running" {
			n := j.Get("attempts").Int()
			line = strings.NewReplacer(`"state":"running"`, `"state":"waiting"`, fmt.Sprintf(`"attempts":%d,`, n), fmt.Sprintf(`"attempts":%d,`, n-1)).Replace(line)
		}
		records = append(records, line)
	}
	return records
}

// fileOf returns an export with other records, as someone might edit one.
func fileOf(original []byte, records []string) []byte {
	header, _, _ := strings.Cut(string(original), "\n")
	return []byte(header + "\n" + strings.Join(records, "\n") + "\n" + `{"end":{}}`)
}

const oddPayload = `{"id":12345678901234567890,"price":1.10,"tags":[],"opts":{},"html":"<a>&","text":"Müller \u00e9\t` + "\u2028" + `"}`

// populate makes something of everything that a store keeps. work checks that it all does what it did.
func (s *site) populate() {
	submit := func(body string) string {
		s.t.Helper()
		s.Advance(time.Millisecond)
		return s.submit(body)
	}
	s.do("PATCH /v1/tenant-defaults", `{"weight":2}`)
	s.do("PATCH /v1/tenants/acme", `{"max_running":50,"max_waiting":1000,"rate":2500.5,"burst":100,"weight":3,"paused":false}`)
	s.do("PATCH /v1/tenants/asleep", `{"paused":true}`)
	s.do("PATCH /v1/queues/stopped", `{"paused":true,"rate":0.5,"burst":2}`)
	_, err := tokens.New(s.Store).Put(s.t.Context(), tokens.Token{Token: job.Token{Name: "shop", Role: job.RoleProducer, Tenant: "acme"}, Hash: strings.Repeat("ab", 32)})
	s.must(err)

	submit(`{"kind":"plain","queue":"plain","tenant":"acme","key":"order \"7\"","priority":"high","labels":{"a":"<b>"},"max_attempts":3,
		"backoff":{"base":"2s","max":"1m"},"timeout":0,"expires_after":"36000d","payload":` + oddPayload + `}`)
	submit(`{"kind":"later","queue":"later","tenant":"{a}","priority":"low","delay":"1h"}`)
	submit(`{"kind":"held","queue":"held","tenant":"asleep"}`)
	submit(`{"kind":"held","queue":"stopped"}`)
	submit(`{"kind":"succeeded","queue":"q","key":"done"}`)
	s.report(s.lease("q"), `{"outcome":"succeeded","result":`+oddPayload+`}`)
	submit(`{"kind":"dead","queue":"dead","tenant":"Müller & Co"}`)
	s.report(s.lease("dead"), `{"outcome":"failed","error":"first\n\t\"line\"","retry_in":0}`)
	s.report(s.lease("dead"), `{"outcome":"failed","error":"no user 7","permanent":true}`)
	s.do("DELETE /v1/jobs/"+submit(`{"kind":"cancelled","serial":"gone","unique":{"key":"gone"}}`), "")
	submit(`{"kind":"expired","expires_after":"1s"}`)

	submit(`{"kind":"running","queue":"running","tenant":"acme"}`)
	lease := s.lease("running").Get("lease").Int()
	for _, save := range []job.Save{
		{Progress: new(0.25), Checkpoint: []byte(`{"row":1.50}`), Step: &job.StepSpec{Name: "charge", Result: []byte(`"<ok>"`)}},
		{Step: &job.StepSpec{Name: "nothing", Result: []byte("null")}},
		{Step: &job.StepSpec{Name: "nap", Sleep: new(job.Duration(time.Minute))}},
	} {
		_, err := s.Save(s.t.Context(), protocol.Save{Lease: lease, Save: save})
		s.must(err)
	}

	submit(`{"kind":"unique","queue":"unique","unique":{"key":"u"},"key":"u1","payload":1}`)
	submit(`{"kind":"unique","queue":"unique","unique":{"key":"u","on_conflict":"replace"},"key":"u2","payload":2}`)

	replayed := submit(`{"kind":"serial","queue":"serial","serial":"line","payload":1}`)
	submit(`{"kind":"serial","queue":"serial","serial":"line","payload":2}`)
	submit(`{"kind":"serial","queue":"serial","serial":"line","payload":3}`)
	s.do("DELETE /v1/jobs/"+replayed, "")
	s.do("POST /v1/jobs/"+replayed+"/replay", "")

	s.do("PUT /v1/schedules/minutely", `{"cron":"* * * * *","zone":"Europe/Berlin","missed":"all","overlap":"wait","owner":"shop","catch_up":"1d",
		"job":{"kind":"minutely","queue":"minutely","payload":`+oddPayload+`}}`)
	s.do("PUT /v1/schedules/alone?tenant=acme", `{"cron":"* * * * *","missed":"once","overlap":"skip","job":{"kind":"alone","queue":"alone","expires_after":"1d"}}`)
	s.do("PUT /v1/schedules/paused", `{"cron":"0 2 * * *","missed":"once","paused":true,"job":{"kind":"paused","queue":"paused"}}`)
	s.do("POST /v1/schedules/paused/trigger", "")
	s.Advance(2 * time.Minute)
	s.want("jobs of the first two minutes", s.tick(), 3)
	s.SweepAll()

	submit(`{"kind":"ticketed","queue":"ticketed"}`)
	absent := storetest.NewSync("absent", 1)
	absent.Queues = []string{"ticketed"}
	s.SendSync(absent)
	s.DispatchAll()
	s.Audit()
}

func (s *site) work() {
	one := func(query string) gjson.Result {
		s.t.Helper()
		return s.do("GET /v1/jobs?"+query, "").Get("jobs.0")
	}
	for _, state := range []string{"succeeded", "dead", "cancelled", "expired"} {
		s.want("the job that is "+state, one("state="+state).Get("kind"), state)
	}
	s.want("result", one("key=done").Get("result").Raw, oddPayload)
	s.want("errors", one("state=dead").Get("errors.#.error").Raw, `["first\n\t\"line\"","no user 7"]`)
	s.want("tenant", s.do("GET /v1/tenants/acme", "").Get(`[max_running,max_waiting,rate,burst,weight]`).Raw, "[50,1000,2500.5,100,3]")
	s.want("default", s.do("GET /v1/tenants/new", "").Get("weight"), 2)
	s.want("token", s.do("GET /v1/tokens", "").Get("tokens.0.[name,role,tenant]").Raw, `["shop","producer","acme"]`)
	s.want("jobs that start while paused", len(s.leaseAll("held"))+len(s.leaseAll("stopped"))+len(s.leaseAll("later")), 0)

	s.want("a key's repeat", s.do("POST /v1/jobs", `{"kind":"plain","tenant":"acme","key":"order \"7\"","payload":`+oddPayload+`}`).Get("duplicate"), true)
	s.want("a key's misuse", s.try("POST /v1/jobs", `{"kind":"plain","tenant":"acme","key":"order \"7\""}`).Get("code"), "key_conflict")
	s.want("payload", s.drain("plain"), []string{oddPayload})

	holder := one("kind=unique").Get("id").Raw
	s.want("a unique key's holder", s.submit(`{"kind":"unique","unique":{"key":"u"}}`), holder)
	s.want("unique", s.drain("unique"), []int{2})
	s.want("a merged key's job", s.submit(`{"kind":"unique","key":"u2","payload":2}`), holder)
	s.want("the line", s.drain("serial"), []int{2, 3, 1})

	s.Advance(time.Minute)
	s.want("jobs of the third minute", s.tick(), 1)
	s.want("passed over", s.do("GET /v1/schedules/alone?tenant=acme", "").Get("skipped"), 2)
	backfill, _ := json.Marshal(map[string]time.Time{"from": founding.Add(time.Second), "to": s.Now})
	s.want("occasions with no job", s.do("POST /v1/schedules/minutely/backfill", string(backfill)).Get("count"), 0)
	s.want("the schedule's line", s.drain("minutely"), []string{oddPayload, oddPayload, oddPayload})

	s.do("POST /v1/jobs/"+one("state=dead").Get("id").Raw+"/replay", "")
	s.Advance(time.Hour)
	s.SweepAll()
	resumed := s.lease("running")
	s.want("saved", resumed.Get("job.[progress,checkpoint,steps.#.name,steps.#.result]").Raw, `[0.25,{"row":1.50},["charge","nothing","nap"],["<ok>",null]]`)
	s.report(resumed, `{"outcome":"succeeded"}`)
	for _, queue := range []string{"later", "dead", "ticketed", "alone", "paused"} {
		s.want("jobs run in "+queue, len(s.drain(queue)), 1)
	}
	s.Audit()

	s.do("POST /v1/jobs/purge", `{"all":true}`)
	s.Advance(31 * 24 * time.Hour)
	s.SweepAll()
	storetest.Empty(s.t, "keys that outlive the jobs", s.JobKeys())
}
