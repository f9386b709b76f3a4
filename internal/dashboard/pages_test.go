package dashboard_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

const ok = http.StatusOK

func TestAnEmptyNodeSaysWhatWouldFillEachPage(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, redis string) {
		v := start(t, node.Config{Redis: redis}).visitor()
		first := v.get("/").is(ok, "No jobs yet", "Nothing started in the last hour", "!Sign out")
		for label, phrase := range map[string]string{
			"Jobs": "No jobs", "Dead": "No dead jobs", "Schedules": "No schedules yet", "Tenants": "No tenants yet",
			"Queues": "No queues yet", "Workers": "No workers", "Last day": "Nothing started in the last day",
		} {
			first.follow(label).is(ok, phrase)
		}
		v.get("/ui/nowhere").is(http.StatusNotFound, "no such page")
		v.get("/ui/job?id=12").is(http.StatusNotFound, "no job 12")
		v.get("/ui/job?id=twelve").is(http.StatusBadRequest, "expected the number of a job")
		v.get("/ui/static/..%2Frender.go").is(http.StatusNotFound)
	})
}

// fill puts text in every place where a user's text can be, and returns a dead job and a running one.
func (r *rig) fill(text string) (dead, running int64) {
	r.Helper()
	opts := []job.Option{job.Tenant(text), job.Label("label", text), job.Payload(map[string]string{text: text})}
	dead = r.kill(1, text, text+"\nand a second line", append(opts, job.Key(text))...)
	running = r.submit(text, append(opts, job.Serial(text))...)
	r.submit(text, append(opts, job.Serial(text), job.Unique(text, job.Keep))...)
	r.schedule(text, text, "0 9 1 1 *", "UTC")
	lease, _, err := r.api.Lease(r.Context(), client.LeaseRequest{Worker: text, Length: time.Hour, Wait: time.Minute})
	r.must(err)
	quoted, _ := json.Marshal(text)
	_, err = r.api.Save(r.Context(), lease.Number, job.Save{Progress: new(0.429), Checkpoint: quoted, Step: &job.StepSpec{Name: text, Result: quoted}})
	r.must(err)
	return dead, running
}

func TestEveryLinkWorksAndUsersTextStaysText(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	r.fill(hostile)
	pages := r.visitor().crawl()
	if len(pages) != 13 {
		t.Errorf("the links reach %d pages, want all 13", len(pages))
	}
	inline := regexp.MustCompile(`<img src=x|<style|<[^>]* (style|on\w+)="|<script[^>]*>[^<]|(src|href)="[^/#]|ZgotmplZ`)
	for _, variants := range pages {
		for _, page := range variants {
			if found := inline.FindString(page.html); found != "" {
				t.Errorf("%s holds %q", page.address, found)
			}
			if policy := page.header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
				t.Errorf("%s has the policy %q", page.address, policy)
			}
		}
	}
}

func TestAwkwardNamesWorkInLinksAndForms(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	for _, name := range []string{"a/b", "..", "{x}", "Müller & Co", "100%+?#=;", hostile} {
		id := r.submit(name, job.Tenant(name))
		r.schedule(name, name, "0 9 1 1 *", "UTC")
		tenant := v.get("/ui/tenants").follow(name).is(ok, "Tenant "+name)
		tenant.send("settings", "weight", 7).is(ok, "Tenant "+name, "settings are saved")
		tenant.follow("Its jobs").follow(name+", job").is(ok, fmt.Sprint("Job ", id))
		tenant.follow("Its schedules").follow(name).send("pause").is(ok, "Schedule "+name, "is paused")
		if got, err := r.api.Tenant(t.Context(), name); err != nil || got.Weight != 7 {
			t.Errorf("tenant %q has the weight %d (error %v)", name, got.Weight, err)
		}
	}
}

func TestAPayloadIsShownAndSavedAsItWasSent(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	const payload = `{"z":12345678901234567890,"a":1.10,"e":1E+400,"s":"\u00e9\\\":<a>&","l":[],"z":-0}`
	id := r.submit("k", job.Payload(json.RawMessage(payload)))
	page := r.visitor().get(jobPage(id)).is(ok, `Payload{ "z": 12345678901234567890, "a": 1.10, "e": 1E+400, "s": "\u00e9\\\":<a>&", "l": [], "z": -0 }`)
	page.send("edit", "priority", "high").is(ok, "is saved")
	if j := r.job(id); string(j.Payload) != payload || j.Priority != job.High {
		t.Errorf("after an edit the job is %s with %s", j.Priority, j.Payload)
	}

	deep := strings.Repeat("[", 200) + strings.Repeat("0,", 15_000) + "0" + strings.Repeat("]", 200)
	if page := r.visitor().get(jobPage(r.submit("k", job.Payload(json.RawMessage(deep))))).is(ok, deep); len(page.html) > 4*len(deep) {
		t.Errorf("a payload of %d bytes made a page of %d", len(deep), len(page.html))
	}
}

func TestAJobsPageShowsItsProgressAndWhyItWaits(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	dead, running := r.fill("ledger")
	v.get(jobPage(dead)).is(ok, "Attempt 1", "ledger and a second line", "!Why it is waiting")
	v.get(jobPage(running)).is(ok, "Progress42%", "Steps", "Checkpoint", "Workerledger")
	v.get("/ui/jobs?state=waiting").follow("ledger, job").is(ok, fmt.Sprintf("It waits for job %d", running)).
		follow("Open job").is(ok, fmt.Sprintf("Job %d ·", running))

	_, err := r.api.ChangeTenant(t.Context(), "ledger", job.TenantChange{MaxRunning: job.Set(1)})
	r.must(err)
	v.get(jobPage(r.submit("k", job.Tenant("ledger")))).is(ok, "at its cap of 1").follow("Open the tenant").is(ok, "ledger at its cap")
	v.get(jobPage(r.submit("k", job.Queue("lonely"), job.Delay(time.Hour)))).is(ok, "not due", `No worker is reading queue "lonely"`)
}

func TestTheOverviewSaysWhatNeedsAttention(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	r.submit("later", job.Delay(time.Hour))
	v.get("/").is(ok, "Nothing needs attention")
	r.submitMany(2, "k", job.Queue("lonely"))
	r.submit("k", job.Queue("held"))
	v.get("/ui/queue?name=held").send("pause").is(ok, "The queue is paused")
	r.kill(12, "charge", "card %d was declined")
	v.get("/").is(ok, "No worker reads the queue lonely, which has 2 jobs due", "The queue held is paused, with 1 job due", "12 charge jobs are dead")
	testbed.Eventually(t, "the failures to be charted", func() bool {
		text := textOf(v.get("/").html)
		return strings.Contains(text, "0 succeeded, 12 failed, 12 died in the last hour") && strings.Contains(text, "charge is failing")
	})
}

func TestTimesAreInTheViewersZoneAndOccasionsInTheSchedules(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	id := r.submit("k", job.At(time.Date(2099, 1, 2, 3, 4, 5, 0, time.UTC)))
	v.header.Set("Cookie", "ninesharp_zone=..%2Fnowhere")
	v.get(jobPage(id)).is(ok, "2 Jan 2099, 03:04:05", "times are in UTC")
	v.header.Set("Cookie", "ninesharp_zone="+url.QueryEscape("Asia/Kolkata"))
	v.get(jobPage(id)).is(ok, "2 Jan 2099, 08:34:05").send("edit", "priority", "normal", "run_at", "2098-06-01T12:00").is(ok)
	if got := r.job(id).RunAt.UTC().Format(time.RFC3339); got != "2098-06-01T06:30:00Z" {
		t.Errorf("noon in Kolkata was saved as %s", got)
	}
	r.schedule("acme", "digest", "0 9 * * *", "Asia/Tokyo")
	v.get("/ui/schedules").is(ok, "09:00 JST").follow("digest").is(ok, "09:00 JST", "05:30:00")
}

func TestTheForecastShowsASpikeBeforeItComes(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	at := time.Now().UTC().Add(5 * time.Hour).Truncate(time.Minute)
	r.submitMany(30, "k", job.At(at))
	r.submit("k", job.Delay(time.Hour))
	r.schedule("acme", "digest", at.Format("4 15 * * *"), "UTC")
	for _, path := range []string{"/", "/ui/forecast"} {
		var page shown
		testbed.Eventually(t, "the forecast", func() bool {
			page = r.visitor().get(path)
			return !strings.Contains(page.html, "data-pending")
		})
		page.is(ok, "32 jobs, by quarter of an hour. The busiest minute is "+at.Format("15:04"), "with 31.")
	}
}

func TestListsAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	r := start(t, node.Config{})
	v := r.visitor()
	for i := range 51 {
		r.submit("mail", job.Tenant(fmt.Sprintf("t%02d", i)), job.Queue(fmt.Sprintf("q%02d", i)))
	}
	r.kill(1, "other", "a Timeout", job.Tenant("t01"), job.Label("order", "7"))
	v.get("/ui/tenants").is(ok, "t49", "!t50").follow("Next page").is(ok, "t50", "!t49", "!Next page").follow("First page").is(ok, "t00")
	v.get("/ui/queues").is(ok, "q00", "!q50").follow("Next page").is(ok, "q50", "!q00")
	v.get("/ui/jobs?kind=mail&tenant=&error=").is(ok, "t50", "!t00", "!other").follow("Next page").is(ok, "t00", "!t01")
	v.get("/ui/jobs?tenant=t01").is(ok, "waiting 1", "dead 1").follow("dead").is(ok, "other", "!mail")
	for _, query := range []string{"error=timeout", "label=order%3D7", "state=DEAD", "queue=doomed&since=2020-01-01T00:00"} {
		v.get("/ui/jobs?"+query).is(ok, "other, job", "!mail")
	}
	v.get("/ui/jobs?until=2020-01-01T00:00").is(ok, "No jobs match")
}

func TestAPageSaysWhenRedisIsAwayAndKeepsAsking(t *testing.T) {
	t.Parallel()
	redis := testbed.StartRedis(t)
	v := start(t, node.Config{Redis: redis.URL}).visitor()
	redis.Kill()
	if page := v.get("/").is(http.StatusServiceUnavailable, "Redis"); !strings.Contains(page.html, `data-every="5"`) {
		t.Error("the page would not come back by itself")
	}
	redis.Restart()
	testbed.Eventually(t, "the page to come back", func() bool { return v.get("/").status == ok })
}
