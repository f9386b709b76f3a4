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

func TestASubmittedJobHasItsDefaults(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		made := n.do("POST /v1/jobs", `{"kind":"email"}`).is(201, `state="waiting"`, "attempts=0")
		if got := made.header.Get("Location"); got != "/v1/jobs/"+made.raw("id") {
			t.Errorf("Location is %q", got)
		}
		n.do("GET /v1/jobs/"+made.raw("id"), "").is(200, `kind="email"`, "payload=null", `tenant="default"`, `queue="default"`,
			`priority="normal"`, "max_attempts=20", `backoff={"base":"1s","max":"3600s"}`, `timeout="3600s"`, "errors=[]", "result=null",
			"expires_at=null", "started_at=null", "finished_at=null", "run_at="+made.raw("run_at"), "scheduled_for="+made.raw("run_at"))
	})
}

func TestSettingsAreKept(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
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
			n.do("GET "+n.submit(`{"kind":"k",`+fields+`}`, "Traceparent: "+trace), "").is(200, want, `traceparent="`+trace+`"`)
		}
		n.do("GET "+n.submit(`{"kind":"k"}`, "Traceparent: junk"), "").is(200, "traceparent=")
	})
}

func TestDelayAndJitterCountFromNow(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		waits := map[time.Duration]bool{}
		for _, id := range gjson.Parse(n.do("POST /v1/jobs/batch", batchOf(10, `{"kind":"k","delay":"1h","jitter":"1h"}`)).is(200).raw("jobs.#.id")).Array() {
			j := gjson.Parse(n.do("GET /v1/jobs/"+id.Raw, "").is(200).body)
			wait := j.Get("run_at").Time().Sub(j.Get("created_at").Time())
			if waits[wait] = true; wait < time.Hour || wait > 2*time.Hour+time.Millisecond {
				t.Errorf("it waits %v", wait)
			}
		}
		if len(waits) < 2 {
			t.Errorf("the waits are not spread: %v", waits)
		}
		n.do("POST /v1/leases", `{"worker":"w"}`).is(204)
		past := n.submit(`{"kind":"k","run_at":"1965-01-01T00:00:00Z"}`)
		n.lease().is(201, "job.id="+strings.TrimPrefix(past, "/v1/jobs/"))
	})
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestABodyAsTypedOrSavedGivesTheSameJob(t *testing.T) {
	const clean = `{"kind":"é😀","payload":{"a":[1.10,"x y"]},"tenant":"42","priority":"high","max_attempts":3,"timeout":"900s","run_at":"2040-01-31T09:00:00Z"}`
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	onEachRedis(t, func(_ *testing.T, n *node) {
		for _, body := range []string{
			clean,
			"\ufeff" + clean + "\r\n",
			inUTF16("\ufeff"+clean+"\r\n", binary.LittleEndian),
			inUTF16("\ufeff"+clean, binary.BigEndian),
			inUTF16(clean, binary.LittleEndian),
			edited(",", " ,\r\n\t", "{", "{ "),
			edited("é😀", `\u00e9\ud83d\ude00`, `"kind"`, `"\u006bind"`),
			edited(`"42"`, "42", `"high"`, `"HIGH"`, ":3,", `:"3",`, "900s", "15 minutes"),
			edited(`"42"`, "42.0", ":3,", ":3.0,", "900s", "PT15M", "T09:00:00Z", " 14:30+0530"),
			edited(`T09:00:00Z"`, `t10:00","zone":"Europe/Berlin"`),
			edited(`"tenant"`, `"delay":null,"queue":null,"backoff":null,"labels":null,"cron":null,"tenant"`),
		} {
			n.do("GET "+n.submit(body), "").about(body).is(200, `kind="é😀"`, `payload={"a":[1.10,"x y"]}`, `tenant="42"`, `queue="default"`,
				`priority="high"`, "max_attempts=3", `timeout="900s"`, `run_at="2040-01-31T09:00:00.000Z"`)
		}
	})
}

func TestBadInputNamesFieldAndCauseAndStoresNothing(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		for _, c := range [][3]string{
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
			body := `{"kind":"k",` + c[0] + `}`
			n.do("POST /v1/jobs", body).refused(400, job.ErrInvalid, c[1], c[2])
			n.do("POST /v1/jobs/batch", `{"jobs":[{"kind":"k"},`+body+`]}`).refused(400, job.ErrInvalid, "jobs[1]."+c[1], c[2])
		}
		for _, c := range [][4]string{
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
			n.do("POST /v1/jobs"+c[0], c[1]).refused(400, job.ErrInvalid, c[2], c[3])
		}
		n.do("POST /v1/jobs", `{"kind":"k","key":"a"}`, "Idempotency-Key: b").refused(400, job.ErrInvalid, "key", "differs")
		n.do("POST /v1/jobs", `{"kind":"k"}`, "Idempotency-Key: ").refused(400, job.ErrInvalid, "Idempotency-Key", "empty")
		n.hasWaiting(0)
	})
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func textOf(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }

func TestLimitsAreExact(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		with := func(payload string) string { return `{"kind":"k","payload":` + payload + `}` }
		n.do("POST /v1/jobs", with(textOf(job.MaxPayloadBytes+1))).refused(413, job.ErrTooLarge, "payload", "256 KiB")
		n.do("POST /v1/jobs/batch", batchOf(1001, with("1"))).refused(413, job.ErrTooLarge, "jobs", "1000 items")
		unsized := io.MultiReader(strings.NewReader(with("1")), strings.NewReader(strings.Repeat(" ", job.MaxRequestBytes)))
		n.stream("POST /v1/jobs", unsized).refused(413, job.ErrTooLarge, "", "16 MiB")
		n.do("POST /v1/jobs", strings.Repeat(" ", job.MaxRequestBytes+1)).refused(413, job.ErrTooLarge, "", "16 MiB")
		n.hasWaiting(0)

		for _, payload := range []string{textOf(job.MaxPayloadBytes), nested(256), `"\"` + nested(300) + `"`} {
			n.do("GET "+n.submit(with(payload)), "").is(200, "payload="+payload)
		}
		n.do("POST /v1/jobs/batch", batchOf(1000, with("1"))).is(200, "jobs.#=1000")
		n.do("POST /v1/jobs/batch", batchOf(0, "")).is(200, "jobs=[]")
		n.hasWaiting(1003)
	})
}

func TestOneKeyMakesOneJob(t *testing.T) {
	onEachRedis(t, func(t *testing.T, n *node) {
		replies := make([]reply, 8)
		var racing sync.WaitGroup
		for i := range replies {
			racing.Go(func() { replies[i] = n.do("POST /v1/jobs", `{"kind":"k","payload":["<a>"],"key":"7"}`) })
		}
		racing.Wait()
		id, made := "id="+replies[0].raw("id"), 0
		for _, r := range replies {
			if r.status == 201 {
				made++
			}
			r.is(r.status, id)
		}
		if made != 1 {
			t.Errorf("%d requests made the job", made)
		}
		for _, header := range []string{"Idempotency-Key: 7", `Idempotency-Key: "7"`} {
			n.do("POST /v1/jobs", `{"kind":"k","payload":[ "<a>" ],"priority":"low"}`, header).
				is(200, id, "duplicate=true", `priority="normal"`, `payload=["<a>"]`)
		}
		n.do("POST /v1/jobs", `{"kind":"k","payload":2,"key":7}`).refused(409, job.ErrKeyConflict, "key", "another kind or payload")
		n.submit(`{"kind":"k","key":"7","tenant":"other"}`)
		n.hasWaiting(2)
	})
}

func TestABatchAnswersForEachItemAndIsSafeToRepeat(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, n *node) {
		const body = `{"jobs":[{"kind":"k","key":"a"},{"kind":"k","key":"a"},{"kind":"other","key":"a"},{"kind":"k","payload":"<&>"}]}`
		first := n.do("POST /v1/jobs/batch", body, "Idempotency-Key: b")
		first.is(200, "jobs.0.duplicate=", "jobs.1.duplicate=true", "jobs.1.id="+first.raw("jobs.0.id"),
			"jobs.2.error.status=409", `jobs.2.error.code="key_conflict"`, `jobs.2.error.field="jobs[2].key"`, `jobs.3.state="waiting"`)
		n.do("POST /v1/jobs/batch", body, "Idempotency-Key: b").
			is(200, "jobs.#.id="+first.raw("jobs.#.id"), "jobs.3.duplicate=true", `jobs.3.key="b/3"`, `jobs.3.payload="<&>"`)
		n.do("POST /v1/jobs/batch", body, fmt.Sprintf("Idempotency-Key: %0253d", 0)).refused(400, job.ErrInvalid, "Idempotency-Key", "252 bytes")
		n.hasWaiting(2)
	})
}
