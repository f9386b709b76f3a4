// Package dashboard serves the pages that docs/dashboard.md describes. It reads and acts only
// through api/client, with the token of whoever signed in, so it can do nothing that they cannot.
package dashboard

import (
	"html/template"
	"net/http"

	"github.com/ninesharp/ninesharp/api/job"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// page is something to look at. Names travel in the query, since a browser would fold ".." out of a path.
type page struct {
	path     string
	template string
	section  string // of the menu
	every    int    // seconds between updates, or 0 for none
	load     func(*visit) (any, error)
}

type dashboard struct {
	api       *http.Client
	templates map[string]*template.Template
}

// New returns the handler of / and everything under /ui/. Its calls go to api, within the process.
func New(api http.Handler) http.Handler {
	d := &dashboard{api: &http.Client{Transport: inProcess{api}}, templates: parseTemplates()}
	mux := http.NewServeMux()
	for _, p := range []page{
		{"/{$}", "overview", "Overview", 5, overview},
		{"/ui/jobs", "jobs", "Jobs", 5, jobs},
		{"/ui/job", "job", "Jobs", 2, oneJob},
		{"/ui/bulk", "bulk", "Jobs", 0, askBulk},
		{"/ui/dead", "dead", "Dead", 5, dead},
		{"/ui/forecast", "forecast", "Forecast", 30, forecast},
		{"/ui/schedules", "schedules", "Schedules", 5, schedules},
		{"/ui/schedule", "schedule", "Schedules", 5, oneSchedule},
		{"/ui/tenants", "tenants", "Tenants", 5, tenants},
		{"/ui/tenant", "tenant", "Tenants", 3, oneTenant},
		{"/ui/queues", "queues", "Queues", 3, queues},
		{"/ui/queue", "queue", "Queues", 3, oneQueue},
		{"/ui/workers", "workers", "Workers", 3, workers},
	} {
		mux.Handle("GET "+p.path, d.show(p))
	}
	mux.Handle("POST /ui/bulk", d.show(page{template: "bulk", section: "Jobs", load: stepBulk}))
	for path, do := range map[string]action{
		"job/replay":        onJob("was replayed", replayJob),
		"job/cancel":        onJob("is cancelled", cancelJob),
		"job/run":           onJob("is due now", runJobNow),
		"job/edit":          onJob("is saved", editJob),
		"schedule/pause":    pauseSchedule,
		"schedule/trigger":  triggerSchedule,
		"schedule/backfill": backfillSchedule,
		"schedule/delete":   deleteSchedule,
		"tenant/change":     changeTenant,
		"tenant/delete":     deleteTenant,
		"tenants/defaults":  changeTenantDefaults,
		"queue/change":      changeQueue,
	} {
		mux.Handle("POST /ui/"+path, d.act(do))
	}
	mux.HandleFunc("GET /ui/sign-in", d.askToken)
	mux.HandleFunc("POST /ui/sign-in", d.signIn)
	mux.HandleFunc("POST /ui/sign-out", signOut)
	mux.Handle("GET /ui/static/{name}", static())
	mux.Handle("GET /ui/{$}", http.RedirectHandler("/", http.StatusSeeOther))
	mux.Handle("GET /ui/", d.show(page{load: func(*visit) (any, error) {
		return nil, job.ErrNotFound.Problem("", "the dashboard has no such page")
	}}))
	return protect(mux)
}

// protect refuses posts from other sites, and tells browsers to run and load only what is ours.
func protect(next http.Handler) http.Handler {
	next = new(http.CrossOriginProtection).Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
