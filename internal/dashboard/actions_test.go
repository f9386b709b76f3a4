package dashboard_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
)

const refused = http.StatusBadRequest

func TestAJobIsRunCancelledAndReplayedFromItsPage(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	_, running := r.fill("text")
	v.get(jobPage(running)).send("stop").is(ok, "text cancelled")

	id := r.submit("k", job.Delay(time.Hour))
	waiting := v.get(jobPage(id)).send("run").is(ok, "is due now", "!not due")
	v.get(jobPage(id)).is(ok, "!is due now")
	cancelled := waiting.send("cancel").is(ok, "k cancelled")
	cancelled.send("replay").is(ok, "was replayed", "k waiting")
	cancelled.send("replay").is(http.StatusConflict, "waiting")

	waiting.send("edit", "priority", "low", "payload", `{"a":`).is(refused, "Payload: expected JSON")
	waiting.send("edit", "priority", "low", "queue", "a b").is(refused, "Queue:")
	waiting.send("edit", "priority", "low", "queue", " slow ", "max_attempts", "3", "payload", "\ufeff{\r\n \"a\": 1.0\r\n}").is(ok)
	if j := r.job(id); j.Priority != job.Low || j.Queue != "slow" || j.MaxAttempts != 3 || string(j.Payload) != `{"a":1.0}` {
		t.Errorf("the edit left %+v", j)
	}
}

func TestABulkActionAsksFirstAndKeepsToItsFilter(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	r.kill(3, "charge", "card %d was declined")
	spared := r.kill(2, "charge", "the disk is full")
	r.submitMany(4, "mail", job.Tenant("acme"))
	r.submit("mail", job.Tenant("globex"))

	ask := func(page shown, question string) shown {
		for strings.Contains(page.html, "data-continue") {
			page = page.send("bulk")
		}
		return page.is(ok, question)
	}
	question := ask(v.get("/ui/dead").is(ok, "5 jobs, grouped").follow("Purge…"), "Purge 3 dead jobs?").is(ok, "was declined", "erased for good")
	ask(v.get("/ui/bulk?do=purge&phase=acting&total=0&done=0"), "Purge 10 jobs?")
	for _, query := range []string{"do=purge&tenant=%zz", "do=purge&kind=a;b", "do=purge&tenant=&tenant=acme", "do=purge&until=soon", "do=erase"} {
		v.get("/ui/bulk?" + query).is(refused)
	}
	if c := r.counts(); c.Dead != 5 || c.Waiting != 5 {
		t.Fatalf("asking changed the jobs: %+v", c)
	}
	ask(question.send("bulk"), "Purged 3 dead jobs")
	ask(ask(v.get("/ui/jobs?state=waiting&tenant=acme").follow("Cancel all"), "Cancel 4 waiting jobs?").send("bulk"), "Cancelled 4 waiting jobs")
	if c := r.counts(); c.Dead != 2 || c.Waiting != 1 || c.Cancelled != 4 || r.job(spared).State != job.Dead {
		t.Errorf("the actions left %+v", c)
	}

	// The browser may report its zone between the question and the answer.
	question = ask(v.get("/ui/bulk?do=purge&state=dead&until="+time.Now().UTC().Add(time.Hour).Format("2006-01-02T15:04")), "Purge 2 dead jobs?")
	v.header.Set("Cookie", "ninesharp_zone=Asia%2FTokyo")
	ask(question.send("bulk"), "Purged 2 dead jobs")
	ask(v.get("/ui/bulk?do=replay&kind=none"), "No jobs match").is(ok, "!Replay 0")
}

func TestSettingsAreSetClearedOrRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	own := func(want string) {
		t.Helper()
		got, err := r.api.Tenant(t.Context(), "acme")
		if r.must(err); fmt.Sprint(got.Own) != want {
			t.Errorf("the tenant has values for %v, want %s", got.Own, want)
		}
	}
	v.get("/ui/tenants").send("defaults", "max_running", 5).is(ok, "defaults are saved")
	page := v.get("/ui/tenant?name=acme").send("settings", "max_waiting", " 10,000 ", "rate", "0.25").is(ok)
	own("[rate max_waiting]")
	if !strings.Contains(page.html, `value="10000"`) || !strings.Contains(page.html, `value="0.25"`) || !strings.Contains(page.html, `placeholder="5"`) {
		t.Errorf("the form lacks the values or the default:\n%s", page.html)
	}
	for field, value := range map[string]string{"rate": "1,500", "max_running": "1.5", "weight": "0", "burst": "many"} {
		page.send("settings", "max_waiting", "", field, value).is(refused, strings.ReplaceAll(field, "_", " ")[1:]+": expected")
	}
	page.send("settings", "rate", "NaN").is(refused)
	paused := page.send("pause").is(ok, "acme paused")
	own("[rate max_waiting paused]")
	paused.send("pause").is(ok, "is resumed").send("settings", "rate", "").is(ok)
	own("[max_waiting]")

	v.get("/ui/queue?name=mail").send("settings", "rate", "2.5", "burst", "4").is(ok)
	if q, err := r.api.Queue(t.Context(), "mail"); err != nil || q.Rate == nil || *q.Rate != 2.5 || q.Burst != 4 || q.Paused {
		t.Errorf("the queue is %+v (error %v)", q, err)
	}
}

func TestATenantIsDeletedOnlyOnceItsNameIsTyped(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	id := r.submit("k", job.Tenant("acme"))
	page := r.visitor().get("/ui/tenant?name=acme")
	page.send("delete", "confirm", "yes").is(refused, "type the tenant's name")
	r.job(id)
	page.send("delete", "confirm", "acme ").is(ok, "is deleted")
	if _, err := r.api.Get(t.Context(), id); !errors.Is(err, job.ErrNotFound) {
		t.Errorf("its job is still there (error %v)", err)
	}
}

func TestAScheduleIsTriggeredBackfilledAndDeletedFromItsPage(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	r.schedule("acme", "digest", "0 9 1 * *", "Europe/Berlin")
	page := r.visitor().get("/ui/schedules").follow("digest")
	page.send("trigger").is(ok, "made this job", "digest waiting")
	page.send("backfill", "from", "2024-03-31T02:30", "to", "2024-05-01T09:00").is(refused, "the clocks in Europe/Berlin skip")
	page.send("backfill", "from", "2024-04-01T09:00", "to", "2024-05-01T09:00", "force", true).is(ok, "made 2 jobs")
	page.send("pause").is(ok, "digest paused", "!Next occasions").send("pause").is(ok, "Next occasions")
	page.send("delete").is(ok, "is deleted", "No schedules yet")
}
