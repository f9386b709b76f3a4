// Package api serves ninesharp's HTTP API, which docs/http.md describes.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/ninesharp/ninesharp/internal/auth"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/schedules"
)

// Config is what the API needs from its node.
type Config struct {
	Store *store.Store
	// Logger gets failures that are the node's own fault. Nil means slog.Default.
	Logger *slog.Logger
	// Stopping is closed when the node begins to shut down. That ends long polls and fails /readyz.
	Stopping <-chan struct{}
	// Keyring makes requests need a token. Without one, every caller is an admin and web pages are kept away.
	Keyring *auth.Keyring
	// Metrics, if set, answers GET /metrics for viewers.
	Metrics http.Handler
	// Dashboard, if set, answers GET / and everything under /ui/. No token is asked for: it must sign its users in itself.
	Dashboard http.Handler
}

type server struct {
	store     *store.Store
	schedules *schedules.Service
	log       *slog.Logger
	stopping  <-chan struct{}
	keyring   *auth.Keyring
	audiences map[[2]string]audience // by method and route
	origins   http.CrossOriginProtection
	bodies    *semaphore.Weighted
}

// New returns the handler of every route.
func New(cfg Config) http.Handler {
	s := &server{
		store: cfg.Store, schedules: schedules.NewService(cfg.Store), log: cmp.Or(cfg.Logger, slog.Default()), stopping: cfg.Stopping,
		keyring: cfg.Keyring, audiences: map[[2]string]audience{}, bodies: semaphore.NewWeighted(bodyBudget),
	}
	e := echo.New()
	e.HTTPErrorHandler = s.refuse
	e.Pre(recoverPanic, trimSlash)
	e.Use(s.admit)
	s.mount(e, cfg)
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

// untilStopping returns the context of a long poll, which would otherwise hold up a shutdown or outlive its token.
func (s *server) untilStopping(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-s.stopping:
			cancel()
		case <-bearerOf(ctx).Revoked():
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
