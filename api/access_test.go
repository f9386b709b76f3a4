package api_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/auth"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

const asAdmin = "Authorization: Bearer the-admin-token"

// guarded returns a node that needs tokens, on n's store, and every route that it has.
func (n *node) guarded() (*node, []*echo.Route) {
	quiet := slog.New(slog.DiscardHandler)
	keys := auth.NewKeyring(n.store, "the-admin-token", quiet)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = keys.Run(ctx) })
	n.t.Cleanup(func() { cancel(); running.Wait() })

	blank := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/plain") })
	handler := api.New(api.Config{Store: n.store, Logger: quiet, Keyring: keys, Metrics: blank, Dashboard: blank})
	g := &node{t: n.t, store: n.store}
	g.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.serving.Add(1)
		defer g.serving.Add(-1)
		handler.ServeHTTP(w, r)
	}))
	n.t.Cleanup(g.server.Close)
	return g, handler.(*echo.Echo).Routes()
}

// token makes one, and returns the header that bears it.
func (n *node) token(body string) string {
	n.t.Helper()
	return "Authorization: Bearer " + gjson.Get(n.do("POST /v1/tokens", body, asAdmin).is(201).body, "token").Str
}

// status is do for a route whose reply may not be JSON.
func (n *node) status(method, path, header string) int {
	r := httptest.NewRequestWithContext(n.t.Context(), method, path, nil)
	if name, value, given := strings.Cut(header, ": "); given {
		r.Header.Set(name, value)
	}
	w := httptest.NewRecorder()
	n.server.Config.Handler.ServeHTTP(w, r)
	return w.Code
}

// rolesFor restates docs/access.md apart from the table of routes, by what a path is about.
// A route about something new needs a word here, unless it is a viewer's read.
func rolesFor(method, path string) (roles string, known bool) {
	about, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(path, "/v1"), "/"), "/")
	if strings.Contains(path, "/results/") {
		about = "results"
	}
	if method == http.MethodGet {
		roles = "viewer "
	}
	switch about {
	case "", "ui", "healthz", "readyz", "openapi.json":
		return "nobody producer worker viewer admin", true
	case "whoami":
		return "producer worker viewer admin", true
	case "cron":
		return "producer viewer admin", true
	case "jobs", "schedules":
		return roles + "producer admin", true
	case "leases", "results":
		return roles + "worker admin", true
	case "tenants", "tenant-defaults", "queues", "workers", "stats", "metrics", "causes", "forecast", "history":
		return roles + "admin", true
	case "tokens", "export", "import":
		return "admin", true
	}
	return "viewer admin", method == http.MethodGet
}

func TestEveryRouteAdmitsItsRolesAndNoOthers(t *testing.T) {
	t.Parallel()
	n, routes := start(t, testbed.AnyRedis(t)).guarded()
	bearers := map[string]string{"nobody": ""}
	for _, role := range []string{"producer", "worker", "viewer", "admin"} {
		bearers[role] = n.token(`{"name":"` + role + `","role":"` + role + `"}`)
	}
	if len(routes) < 40 {
		t.Fatalf("found only %d routes", len(routes))
	}
	for _, route := range routes {
		roles, known := rolesFor(route.Method, route.Path)
		if !known {
			t.Errorf("%s %s: say in rolesFor who may use it", route.Method, route.Path)
			continue
		}
		path := strings.NewReplacer(":id", "1", ":lease", "1", ":name", "x").Replace(route.Path)
		for role, header := range bearers {
			status, want := n.status(route.Method, path, header), http.StatusForbidden
			if role == "nobody" {
				want = http.StatusUnauthorized
			}
			admitted := status != http.StatusUnauthorized && status != http.StatusForbidden
			if may := strings.Contains(roles, role); admitted != may || !may && status != want || status >= 500 {
				t.Errorf("%s %s as %s: got %d, but it is for: %s", route.Method, route.Path, role, status, roles)
			}
		}
	}
}

func TestNoRouteLetsABoundProducerAtAnotherTenant(t *testing.T) {
	onEachRedis(t, func(t *testing.T, open *node) {
		n, routes := open.guarded()
		bound := n.token(`{"name":"app","role":"producer","tenant":"acme"}`)
		const plan = `"cron":"@yearly","missed":"once","job":{"kind":"k","payload":"private"}`
		theirs := open.submit(`{"kind":"k","tenant":"globex","key":"x","payload":"private","delay":"1h"}`)
		open.submit(`{"kind":"k","key":"x","payload":"private","delay":"1h"}`)
		open.do("PUT /v1/schedules/x", `{"tenant":"globex",`+plan+`}`).is(201)
		open.do("PUT /v1/schedules/x", `{`+plan+`}`).is(201)
		others := func() (all string) {
			for _, path := range []string{theirs, "/v1/schedules/x", "/v1/schedules/x?tenant=globex", "/v1/tenants/globex", "/v1/tenants/default"} {
				all += open.do("GET "+path, "").is(200).body
			}
			return all
		}
		before := others()

		for _, route := range routes {
			if roles, _ := rolesFor(route.Method, route.Path); !strings.Contains(roles, "producer") || !strings.HasPrefix(route.Path, "/v1") {
				continue
			}
			request := route.Method + " " + strings.NewReplacer("/v1/jobs/:id", theirs, ":name", "x").Replace(route.Path)
			for _, query := range []string{"", "?key=x", "?tenant=globex", "?tenant=globex&key=x"} {
				for _, body := range []string{"", `{"paused":true}`, `{"all":true}`, `{"all":true,"tenant":"globex"}`} {
					r := n.do(request+query, body, bound)
					mustFail := strings.Contains(query+body, "globex")
					if strings.Contains(r.body, "private") || mustFail && r.status < 400 || strings.Contains(route.Path, ":id") && r.status != 404 {
						t.Errorf("%s: got %d %.200s", r.request, r.status, r.body)
					}
				}
			}
		}
		for _, c := range [][3]string{
			{"POST /v1/jobs", `{"kind":"k","tenant":"globex"}`, "tenant"},
			{"POST /v1/jobs", `{"kind":"k","tenant":"default","cron":"@daily","missed":"once"}`, "tenant"},
			{"POST /v1/jobs/batch", `{"jobs":[{"kind":"k"},{"kind":"k","tenant":"globex"}]}`, "jobs[1].tenant"},
			{"PUT /v1/schedules/x", `{"tenant":"globex",` + plan + `}`, "tenant"},
			{"POST /v1/schedules/batch", `{"schedules":[{"name":"x","tenant":"globex",` + plan + `}]}`, "schedules[0].tenant"},
			{"GET /v1/schedules?tenant=globex", "", "tenant"},
			{"DELETE /v1/schedules/x?tenant=globex", "", "tenant"},
			{"DELETE /v1/jobs?key=x&tenant=globex", "", "tenant"},
		} {
			n.do(c[0], c[1], bound).refused(403, job.ErrForbidden, c[2], `bound to the tenant "acme"`)
		}
		if after := others(); after != before {
			t.Errorf("the other tenants were:\n%s\nand are:\n%s", before, after)
		}
		open.hasWaiting(2)

		own := n.submit(`{"kind":"k","key":"x"}`, bound)
		n.do("GET "+own, "", bound).is(200, `tenant="acme"`)
		n.do("PUT /v1/schedules/x", `{`+plan+`}`, bound).is(201, `tenant="acme"`)
		n.do("GET /v1/schedules", "", bound).is(200, `schedules.#.tenant=["acme"]`)
		n.do("DELETE /v1/jobs?key=x&tenant=acme", "", bound).is(204)
	})
}
