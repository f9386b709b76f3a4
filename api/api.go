// Package api serves ninesharp's HTTP API, which docs/http.md describes.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/timetable"
)

// Config is what the API needs from its node.
type Config struct {
	Store *store.Store
	// Logger gets failures that are the node's own fault. Nil means slog.Default.
	Logger *slog.Logger
	// Stopping is closed when the node begins to shut down. That ends long polls and fails /readyz.
	Stopping <-chan struct{}
}

type server struct {
	store     *store.Store
	timetable *timetable.Timetable
	log       *slog.Logger
	stopping  <-chan struct{}
}

// New returns the handler of every route.
func New(cfg Config) http.Handler {
	s := &server{store: cfg.Store, timetable: timetable.New(cfg.Store), log: cmp.Or(cfg.Logger, slog.Default()), stopping: cfg.Stopping}

	e := echo.New()
	e.HTTPErrorHandler = s.refuse
	e.Pre(recoverPanic, localOnly(), trimSlash)

	e.POST("/v1/jobs", s.submit)
	e.POST("/v1/jobs/batch", s.submitBatch)
	e.GET("/v1/jobs/:id", s.getJob)
	e.PATCH("/v1/jobs/:id", s.editJob)
	e.DELETE("/v1/jobs/:id", s.cancelJob)
	e.DELETE("/v1/jobs", s.cancelByKey)
	e.POST("/v1/jobs/:id/replay", s.replayJob)

	e.POST("/v1/leases", s.lease)
	e.POST("/v1/leases/batch", s.leaseBatch)
	e.GET("/v1/leases/:lease", s.getLease)
	e.PATCH("/v1/leases/:lease", s.renewLease)
	e.DELETE("/v1/leases/:lease", s.releaseLease)
	e.PUT("/v1/jobs/:id/results/:lease", s.report)
	e.POST("/v1/results/batch", s.reportBatch)

	e.GET("/v1/schedules", s.listSchedules)
	e.POST("/v1/schedules/batch", s.putScheduleBatch)
	e.PUT("/v1/schedules/:name", s.putSchedule)
	e.GET("/v1/schedules/:name", s.getSchedule)
	e.PATCH("/v1/schedules/:name", s.pauseSchedule)
	e.DELETE("/v1/schedules/:name", s.deleteSchedule)
	e.POST("/v1/schedules/:name/trigger", s.triggerSchedule)
	e.POST("/v1/schedules/:name/backfill", s.backfillSchedule)
	e.POST("/v1/cron/preview", previewCron)

	e.GET("/v1/tenants", s.listTenants)
	e.GET("/v1/tenants/:name", s.getTenant)
	e.PATCH("/v1/tenants/:name", s.changeTenant)
	e.DELETE("/v1/tenants/:name", s.deleteTenant)
	e.GET("/v1/tenant-defaults", s.getTenantDefaults)
	e.PATCH("/v1/tenant-defaults", s.changeTenantDefaults)
	e.GET("/v1/queues", s.listQueues)
	e.GET("/v1/queues/:name", s.getQueue)
	e.PATCH("/v1/queues/:name", s.changeQueue)

	s.transferRoutes(e)

	e.GET("/v1/workers", s.listWorkers)
	e.GET("/v1/stats", s.stats)
	probes := []string{http.MethodGet, http.MethodHead}
	e.Match(probes, "/healthz", s.healthy)
	e.Match(probes, "/readyz", s.ready)
	return e
}

func (s *server) isStopping() bool {
	select {
	case <-s.stopping:
		return true
	default:
		return false
	}
}

// untilStopping returns the context of a long poll, which would otherwise hold up a shutdown.
func (s *server) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-s.stopping:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
