package api_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestSubmit_FillsInDefaults(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		made := f.do("POST /v1/jobs", `{"kind":"email"}`).expect(201, `state="waiting"`, "attempts=0")
		if got := made.header.Get("Location"); got != "/v1/jobs/"+made.raw("id") {
			t.Errorf("Location is %q", got)
		}
		f.do("GET /v1/jobs/"+made.raw("id"), "").expect(200, `kind="email"`, "payload=null", `tenant="default"`, `queue="default"`,
			`priority="normal"`, "max_attempts=20", `backoff={"base":"1s","max":"3600s"}`, `timeout="3600s"`, "errors=[]", "result=null",
			"expires_at=null", "started_at=null", "finished_at=null", "run_at="+made.raw("run_at"), "scheduled_for="+made.raw("run_at"))
	})
}

func TestSubmit_KeepsSettings(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		const trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
		for fields, want := range map[string]string{
			`"tenant":"Müller & Co/{x}"`:                        `tenant="Müller & Co/{x}"`,
			`"key":12345678901234567890`:                        `key="12345678901234567890"`,
			`"timeout":0`:                                       `timeout="0s"`,
			`"timeout":"1us"`:                                   `timeout="0.001s"`,
			`"backoff":{"base":"2h"}`:                           `backoff={"base":"7200s","max":"7200s"}`,
			`"backoff":{"base":0,"max":0}`:                      `backoff={"base":"0s","max":"0s"}`,
			`"labels":{"a":"","b":7,"c":null}`:                  `labels={"a":"","b":"7"}`,
			`"run_at":"2040-01-01T00:00:00.0001Z"`:              `run_at="2040-01-01T00:00:00.001Z"`,
			`"expires_at":"2040-01-01 9:00","zone":"UTC"`:       `expires_at="2040-01-01T09:00:00.000Z"`,
			`"run_at":"2040-01-01 09:00Z","expires_after":"1h"`: `expires_at="2040-01-01T10:00:00.000Z"`,
		} {
			f.do("GET "+f.submit(`{"kind":"k",`+fields+`}`, "Traceparent: "+trace), "").expect(200, want, `traceparent="`+trace+`"`)
		}
		f.do("GET "+f.submit(`{"kind":"k"}`, "Traceparent: junk"), "").expect(200, "traceparent=")
	})
}

func TestSubmit_DelayAndJitterCountFromNow(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		waits := map[time.Duration]bool{}
		for _, id := range gjson.Parse(f.do("POST /v1/jobs/batch", batchOf(10, `{"kind":"k","delay":"1h","jitter":"1h"}`)).expect(200).raw("jobs.#.id")).Array() {
			j := gjson.Parse(f.do("GET /v1/jobs/"+id.Raw, "").expect(200).body)
			wait := j.Get("run_at").Time().Sub(j.Get("created_at").Time())
			waits[wait] = true
			if wait < time.Hour || wait > 2*time.Hour+time.Millisecond {
				t.Errorf("it waits %v", wait)
			}
		}
		if len(waits) < 2 {
			t.Errorf("the waits are not spread: %v", waits)
		}
		f.do("POST /v1/leases", `{"worker":"w"}`).expect(204)
		past := f.submit(`{"kind":"k","run_at":"1965-01-01T00:00:00Z"}`)
		f.lease().expect(201, "job.id="+strings.TrimPrefix(past, "/v1/jobs/"))
	})
}

func encodeUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestSubmit_BodyAsTypedOrSavedGivesTheSameJob(t *testing.T) {
	const clean = `{"kind":"é😀","payload":{"a":[1.10,"x y"]},"tenant":"42","priority":"high","max_attempts":3,"timeout":"900s","run_at":"2040-01-31T09:00:00Z"}`
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		for _, body := range []string{
			clean,
			"\ufeff" + clean + "\r\n",
			encodeUTF16("\ufeff"+clean+"\r\n", binary.LittleEndian),
			encodeUTF16("\ufeff"+clean, binary.BigEndian),
			encodeUTF16(clean, binary.LittleEndian),
			edited(",", " ,\r\n\t", "{", "{ "),
			edited("é😀", `\u00e9\ud83d\ude00`, `"kind"`, `"\u006bind"`),
			edited(`"42"`, "42", `"high"`, `"HIGH"`, ":3,", `:"3",`, "900s", "15 minutes"),
			edited(`"42"`, "42.0", ":3,", ":3.0,", "900s", "PT15M", "T09:00:00Z", " 14:30+0530"),
			edited(`T09:00:00Z"`, `t10:00","zone":"Europe/Berlin"`),
			edited(`"tenant"`, `"delay":null,"queue":null,"backoff":null,"labels":null,"cron":null,"tenant"`),
		} {
			f.do("GET "+f.submit(body), "").withBodyNoted(body).expect(200, `kind="é😀"`, `payload={"a":[1.10,"x y"]}`, `tenant="42"`, `queue="default"`,
				`priority="high"`, "max_attempts=3", `timeout="900s"`, `run_at="2040-01-31T09:00:00.000Z"`)
		}
	})
}

func TestSubmit_BadInputNamesFieldAndCauseAndStoresNothing(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		for _, c := range []badInput{
			{`"kind":"again"`, "kind", "more than once"},
			{`"dealy":"1s"`, "dealy", `did you mean "delay"?`},
			{`"runAt":null`, "runAt", `did you mean "run_at"?`},
			{`"args":{}`, "args", `did you mean "payload"?`},
			{`"colour":1`, "colour", "expected kind, payload"},
			{`"delay":30`, "delay", "needs a unit"},
			{`"delay":"-1s"`, "delay", "negative"},
			{`"delay":"36600d"`, "delay", "100 years"},
			{`"jitter":[]`, "jitter", "got a list"},
			{`"delay":"1s","run_at":"2040-01-01T00:00Z"`, "delay", "not both"},
			{`"run_at":1896080400`, "run_at", "ambiguous"},
			{`"run_at":"2040-01-01T00:00"`, "run_at", "zone"},
			{`"run_at":"2040-03-25 02:30","zone":"Europe/Berlin"`, "run_at", "does not exist"},
			{`"run_at":"2040-01-01T00:00","zone":"Mars"`, "zone", "IANA"},
			{`"run_at":"9999-01-01T00:00Z"`, "run_at", "100 years"},
			{`"run_at":"0001-01-01T00:00Z"`, "run_at", "100 years"},
			{`"expires_after":0`, "expires_after", "leave the field out"},
			{`"priority":"urgent"`, "priority", "high, normal or low"},
			{`"tenant":""`, "tenant", "empty"},
			{`"tenant":1.5`, "tenant", "whole number"},
			{`"tenant":"a\u0000b"`, "tenant", "control"},
			{`"tenant":"` + strings.Repeat("é", 65) + `"`, "tenant", "128 bytes"},
			{`"key":"a\udc00"`, "key", "surrogate"},
			{`"key":"\ud800\u0041"`, "key", "surrogate"},
			{`"key":"` + strings.Repeat("k", 257) + `"`, "key", "256 bytes"},
			{`"queue":"a b"`, "queue", "holds ' '"},
			{`"max_attempts":0`, "max_attempts", "from 1"},
			{`"max_attempts":2.5`, "max_attempts", "whole number"},
			{`"backoff":"1s"`, "backoff", "expected an object"},
			{`"backoff":{"bse":"1s"}`, "backoff.bse", `"base"`},
			{`"backoff":{"base":"1h","max":"1s"}`, "backoff.max", "at least the base"},
			{`"labels":{"a":{}}`, "labels.a", "expected text"},
			{`"labels":{"a":"1","a":"2"}`, "labels.a", "more than once"},
			{`"labels":{"1":1,"2":2,"3":3,"4":4,"5":5,"6":6,"7":7,"8":8,"9":9}`, "labels", "at most 8"},
			{`"payload":` + nested(257), "payload", "256 levels"},
			{`"missed":"all"`, "missed", `give "cron" too`},
			{`"unique":"a"`, "unique", "an object"},
			{`"unique":{"on_conflict":"replace"}`, "unique.key", "required"},
			{`"unique":{"key":"a","on_conflict":"update"}`, "unique.on_conflict", "keep or replace"},
			{`"serial":true`, "serial", "expected"},
		} {
			body := `{"kind":"k",` + c.input + `}`
			f.do("POST /v1/jobs", body).expectProblem(400, job.ErrInvalid, c.field, c.cause)
			f.do("POST /v1/jobs/batch", `{"jobs":[{"kind":"k"},`+body+`]}`).expectProblem(400, job.ErrInvalid, "jobs[1]."+c.field, c.cause)
		}
		for _, c := range []struct{ path, input, field, cause string }{
			{"", "", "kind", "required"},
			{"", `{"kind":null}`, "kind", "required"},
			{"", `{"Kind":"k"}`, "Kind", `did you mean "kind"?`},
			{"", `{"kind":7}`, "kind", "expected text"},
			{"", `[{"kind":"k"}]`, "", "expected an object, got a list"},
			{"", `{"kind":"k",}`, "", "line 1, column 13: remove the trailing comma"},
			{"", "{\"kind\":\"k\",\"payload\":\"\xff\"}", "", "not UTF-8"},
			{"?delay=1h", `{"kind":"k"}`, "delay", "unknown query parameter"},
			{"/batch", `{}`, "jobs", "required"},
			{"/batch", `{"jobs":{"kind":"k"}}`, "jobs", "expected a list"},
			{"/batch", `{"jobs":[{"kind":"k"},null]}`, "jobs[1]", "null"},
			{"/batch", `{"jobs":[{"kind":"k"}],"tenant":"a"}`, "tenant", "unknown field"},
		} {
			f.do("POST /v1/jobs"+c.path, c.input).expectProblem(400, job.ErrInvalid, c.field, c.cause)
		}
		f.do("POST /v1/jobs", `{"kind":"k","key":"a"}`, "Idempotency-Key: b").expectProblem(400, job.ErrInvalid, "key", "differs")
		f.do("POST /v1/jobs", `{"kind":"k"}`, "Idempotency-Key: ").expectProblem(400, job.ErrInvalid, "Idempotency-Key", "empty")
		f.expectWaiting(0)
	})
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func textOf(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }

func TestSubmit_LimitsAreExact(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		with := func(payload string) string { return `{"kind":"k","payload":` + payload + `}` }
		f.do("POST /v1/jobs", with(textOf(job.MaxPayloadBytes+1))).expectProblem(413, job.ErrTooLarge, "payload", "256 KiB")
		f.do("POST /v1/jobs/batch", batchOf(1001, with("1"))).expectProblem(413, job.ErrTooLarge, "jobs", "1000 items")
		unsized := io.MultiReader(strings.NewReader(with("1")), strings.NewReader(strings.Repeat(" ", job.MaxRequestBytes)))
		f.stream("POST /v1/jobs", unsized).expectProblem(413, job.ErrTooLarge, "", "16 MiB")
		f.do("POST /v1/jobs", strings.Repeat(" ", job.MaxRequestBytes+1)).expectProblem(413, job.ErrTooLarge, "", "16 MiB")
		f.expectWaiting(0)

		for _, payload := range []string{textOf(job.MaxPayloadBytes), nested(256), `"\"` + nested(300) + `"`} {
			f.do("GET "+f.submit(with(payload)), "").expect(200, "payload="+payload)
		}
		f.do("POST /v1/jobs/batch", batchOf(1000, with("1"))).expect(200, "jobs.#=1000")
		f.do("POST /v1/jobs/batch", batchOf(0, "")).expect(200, "jobs=[]")
		f.expectWaiting(1003)
	})
}

func TestSubmit_OneKeyMakesOneJob(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		replies := make([]reply, 8)
		var racing sync.WaitGroup
		for i := range replies {
			racing.Go(func() { replies[i] = f.do("POST /v1/jobs", `{"kind":"k","payload":["<a>"],"key":"7"}`) })
		}
		racing.Wait()
		id := "id=" + replies[0].raw("id")
		made := 0
		for _, r := range replies {
			if r.status == 201 {
				made++
			}
			r.expect(r.status, id)
		}
		if made != 1 {
			t.Errorf("%d requests made the job, want 1", made)
		}
		for _, header := range []string{"Idempotency-Key: 7", `Idempotency-Key: "7"`} {
			f.do("POST /v1/jobs", `{"kind":"k","payload":[ "<a>" ],"priority":"low"}`, header).
				expect(200, id, "duplicate=true", `priority="normal"`, `payload=["<a>"]`)
		}
		f.do("POST /v1/jobs", `{"kind":"k","payload":2,"key":7}`).expectProblem(409, job.ErrKeyConflict, "key", "another kind or payload")
		f.submit(`{"kind":"k","key":"7","tenant":"other"}`)
		f.expectWaiting(2)
	})
}

func TestBatch_AnswersForEachItemAndIsSafeToRetry(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		const body = `{"jobs":[{"kind":"k","key":"a"},{"kind":"k","key":"a"},{"kind":"other","key":"a"},{"kind":"k","payload":"<&>"}]}`
		first := f.do("POST /v1/jobs/batch", body, "Idempotency-Key: b")
		first.expect(200, "jobs.0.duplicate=", "jobs.1.duplicate=true", "jobs.1.id="+first.raw("jobs.0.id"),
			"jobs.2.error.status=409", `jobs.2.error.code="key_conflict"`, `jobs.2.error.field="jobs[2].key"`, `jobs.3.state="waiting"`)
		f.do("POST /v1/jobs/batch", body, "Idempotency-Key: b").
			expect(200, "jobs.#.id="+first.raw("jobs.#.id"), "jobs.3.duplicate=true", `jobs.3.key="b/3"`, `jobs.3.payload="<&>"`)
		f.do("POST /v1/jobs/batch", body, fmt.Sprintf("Idempotency-Key: %0253d", 0)).expectProblem(400, job.ErrInvalid, "Idempotency-Key", "252 bytes")
		f.expectWaiting(2)
	})
}
