package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/internal/store/search"
)

// route is a request that the API answers, and who may make it besides an admin.
type route struct {
	method, path string
	handler      echo.HandlerFunc
	who          audience
}

// routes is the whole API but for its pages. A route that a producer may use must read
// its tenant with readTenant; a job that its path names as :id is checked before the handler runs.
func (s *server) routes() []route {
	const get, post, put, patch, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete
	return []route{
		{post, "/v1/jobs", s.submit, producers},
		{post, "/v1/jobs/batch", s.submitBatch, producers},
		{get, "/v1/jobs/:id", s.getJob, producers | viewers},
		{patch, "/v1/jobs/:id", s.editJob, producers},
		{del, "/v1/jobs/:id", s.cancelJob, producers},
		{del, "/v1/jobs", s.cancelByKey, producers},
		{post, "/v1/jobs/:id/replay", s.replayJob, producers},
		{get, "/v1/jobs/:id/reasons", s.explainJob, producers | viewers},
		{get, "/v1/jobs", s.listJobs, producers | viewers},
		{post, "/v1/jobs/replay", s.bulk(search.Replay), producers},
		{post, "/v1/jobs/cancel", s.bulk(search.Cancel), producers},
		{post, "/v1/jobs/purge", s.bulk(search.Purge), producers},

		{post, "/v1/leases", s.lease, workers},
		{post, "/v1/leases/batch", s.leaseBatch, workers},
		{get, "/v1/leases/:lease", s.getLease, workers | viewers},
		{patch, "/v1/leases/:lease", s.renewLease, workers},
		{del, "/v1/leases/:lease", s.releaseLease, workers},
		{put, "/v1/jobs/:id/results/:lease", s.report, workers},
		{post, "/v1/results/batch", s.reportBatch, workers},

		{get, "/v1/schedules", s.listSchedules, producers | viewers},
		{post, "/v1/schedules/batch", s.putScheduleBatch, producers},
		{put, "/v1/schedules/:name", s.putSchedule, producers},
		{get, "/v1/schedules/:name", s.getSchedule, producers | viewers},
		{patch, "/v1/schedules/:name", s.pauseSchedule, producers},
		{del, "/v1/schedules/:name", s.deleteSchedule, producers},
		{post, "/v1/schedules/:name/trigger", s.triggerSchedule, producers},
		{post, "/v1/schedules/:name/backfill", s.backfillSchedule, producers},
		{post, "/v1/cron/preview", previewCron, producers | viewers},

		{get, "/v1/tenants", s.listTenants, viewers},
		{get, "/v1/tenants/:name", s.getTenant, viewers},
		{patch, "/v1/tenants/:name", s.changeTenant, adminsOnly},
		{del, "/v1/tenants/:name", s.deleteTenant, adminsOnly},
		{get, "/v1/tenant-defaults", s.getTenantDefaults, viewers},
		{patch, "/v1/tenant-defaults", s.changeTenantDefaults, adminsOnly},
		{get, "/v1/queues", s.listQueues, viewers},
		{get, "/v1/queues/:name", s.getQueue, viewers},
		{patch, "/v1/queues/:name", s.changeQueue, adminsOnly},

		{post, "/v1/tokens", s.createToken, adminsOnly},
		{get, "/v1/tokens", s.listTokens, adminsOnly},
		{del, "/v1/tokens/:name", s.revokeToken, adminsOnly},
		{get, "/v1/whoami", whoami, everyRole},

		{get, "/v1/export", s.export, adminsOnly},
		{post, "/v1/import", s.importBatch, adminsOnly},

		{get, "/v1/workers", s.listWorkers, viewers},
		{get, "/v1/stats", s.stats, viewers},
		{get, "/v1/history", s.history, viewers},
		{get, "/v1/causes", s.listCauses, viewers},
		{get, "/v1/forecast", s.forecast(), viewers},
		{get, "/openapi.json", openAPI(), anyone},
		{get, "/healthz", s.healthy, anyone},
		{http.MethodHead, "/healthz", s.healthy, anyone},
		{get, "/readyz", s.ready, anyone},
		{http.MethodHead, "/readyz", s.ready, anyone},
	}
}

// mount adds every route to the router, and notes who may use it. One that states nothing is for admins.
func (s *server) mount(e *echo.Echo, cfg Config) {
	state := func(who audience, added ...*echo.Route) {
		for _, r := range added {
			s.audiences[[2]string{r.Method, r.Path}] |= who
		}
	}
	for _, r := range s.routes() {
		state(r.who, e.Add(r.method, r.path, r.handler, s.meterBody))
	}
	if cfg.Metrics != nil {
		state(viewers|evenIfStale, e.GET("/metrics", echo.WrapHandler(cfg.Metrics)))
	}
	if cfg.Dashboard != nil {
		pages := echo.WrapHandler(http.MaxBytesHandler(cfg.Dashboard, maxFormBytes))
		state(anyone|linkable, append(e.Any(pagesPath+"*", pages), e.GET("/", pages))...)
	}
	state(adminsOnly, e.Routes()...)
}
