package api_test

import (
	"encoding/json"
	"log/slog"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// fuzzRequester returns a function that makes a request, and fails the test on a 500 or a malformed reply.
func fuzzRequester(f *testing.F) func(t *testing.T, route, query, body string) (status int, reply string) {
	st, err := store.Open(f.Context(), store.Config{URL: testbed.AnyRedis(f)})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { st.Close() })
	var log strings.Builder
	stopping := make(chan struct{})
	close(stopping) // so that no request waits
	handler := api.New(api.Config{Store: st, Stopping: stopping, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	return func(t *testing.T, route, query, body string) (int, string) {
		t.Helper()
		method, path, _ := strings.Cut(route, " ")
		w := httptest.NewRecorder()
		r := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
		r.URL.RawQuery = query
		log.Reset()
		handler.ServeHTTP(w, r)
		reply := w.Body.String()
		badJSON := reply != "" && !json.Valid([]byte(reply))
		badProblem := w.Code >= 400 && (len(reply) > 4096 || gjson.Get(reply, "code").Str == "")
		if w.Code == 500 || badJSON || badProblem {
			t.Fatalf("%s?%s: got %d %.500s\n%s", route, query, w.Code, reply, &log)
		}
		return w.Code, reply
	}
}

const fuzzedJob = `{"kind":"k","payload":{"a":[1.10]},"tenant":7,"queue":"q","priority":"low","key":"x","run_at":"2030-01-01 09:00","zone":"Asia/Kolkata",
	"jitter":"1s","max_attempts":2,"backoff":{"base":"1s","max":"PT1M"},"timeout":0,"expires_after":"1 day","labels":{"a":"b"},"unique":{"key":"u"},"serial":"s"}`

// The fuzzer's inputs name these by index, so new ones go at the end.
var fuzzedRequests = []struct{ route, query, body string }{
	{"POST /v1/jobs", "", fuzzedJob},
	{"POST /v1/jobs/batch", "", `{"jobs":[` + fuzzedJob + `,{"kind":"k","cron":"@daily","missed":"all","key":"s"}]}`},
	{"PATCH /v1/jobs/1", "", `{"delay":"1h","priority":"high","queue":"q","payload":1,"max_attempts":3}`},
	{"GET /v1/jobs", "state=waiting&label=a%3Db&since=2026-01-01T00:00Z&limit=2&cursor=MTA", ""},
	{"POST /v1/jobs/replay", "", `{"dry_run":true,"kind":"k","error":"x","spread":"1m","cursor":"MTA"}`},
	{"POST /v1/leases/batch", "", `{"worker":"w","seconds":1,"queues":["q"],"count":2,"wait":0}`},
	{"PATCH /v1/leases/1", "", `{"seconds":5,"progress":0.5,"checkpoint":{}}`},
	{"POST /v1/results/batch", "", `{"results":[{"job":1,"lease":2,"outcome":"failed","error":"e","retry_in":"1s","checkpoint":1}]}`},
	{"PUT /v1/schedules/s", "tenant=t", `{"cron":"0 2 * * MON","zone":"Europe/Berlin","missed":"skip","grace":"1h","ends_at":"2040-01-01 00:00","job":{"kind":"k"}}`},
	{"POST /v1/cron/preview", "", `{"cron":"*/5 * L * *","zone":"UTC","dst_gap":"skip","after":"2030-01-01T00:00Z","count":2}`},
	{"PATCH /v1/tenants/t", "", `{"max_running":1,"rate":0.5,"burst":2,"weight":3,"max_waiting":null,"paused":false}`},
	{"POST /v1/tokens", "", `{"name":"n","role":"producer","tenant":"t"}`},
	{"GET /v1/export", "cursor=eyJoZWFkZXIiOnsidmVyc2lvbiI6MSwibGFzdCI6OTl9LCJwYXJ0IjozLCJqb2JzIjp7InNoYXJkcyI6W3sicCI6MSwiaSI6MX1dfX0", ""},
}

// FuzzRequests sends whole requests through the routes' readers and into a store.
func FuzzRequests(f *testing.F) {
	for i, request := range fuzzedRequests {
		f.Add(uint8(i), request.query, request.body)
	}
	do := fuzzRequester(f)
	f.Fuzz(func(t *testing.T, route uint8, query, body string) {
		do(t, fuzzedRequests[int(route)%len(fuzzedRequests)].route, query, body)
	})
}

// FuzzImport checks that a record which is imported can be read, exported and erased.
func FuzzImport(f *testing.F) {
	file, err := os.ReadFile("../internal/store/testdata/format1/export.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		f.Add(line[:strings.LastIndex(line, `,"crc"`)] + "}")
	}
	do := fuzzRequester(f)
	f.Fuzz(func(t *testing.T, record string) {
		const start = `{"header":{"version":1,"at":"2026-01-01T00:00:00Z","last":1},"end":true,"again":true,"records":[`
		_, reply := do(t, "POST /v1/import", "", start+record+"]}")
		if gjson.Get(reply, "imported").Int() == 0 || !gjson.Get(record, "job").Exists() {
			return
		}
		_, list := do(t, "GET /v1/jobs", "", "")
		var stored job.Job
		if err := json.Unmarshal([]byte(gjson.Get(list, "jobs.0").Raw), &stored); err != nil || stored.Kind == "" {
			t.Fatalf("the job is listed as %s: %v", list, err)
		}
		do(t, "POST /v1/leases", "", `{"worker":"w","queues":["`+stored.Queue+`"]}`)
		for query := ""; query != "cursor="; {
			_, page := do(t, "GET /v1/export", query, "")
			if exported := gjson.Get(page, "records.0"); exported.Get("job").Exists() {
				if status, reply := do(t, "POST /v1/import", "", start+exported.Raw+`],"check":true}`); status != 200 {
					t.Fatalf("exported %s, which is refused: %s", exported.Raw, reply)
				}
			}
			query = "cursor=" + gjson.Get(page, "next").Str
		}
		do(t, "POST /v1/jobs/purge", "", `{"all":true}`)
		if _, stats := do(t, "GET /v1/stats", "", ""); strings.ContainsAny(gjson.Get(stats, "jobs").Raw, "123456789") {
			t.Fatalf("after a purge: %s", stats)
		}
	})
}
