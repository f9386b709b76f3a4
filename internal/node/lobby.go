package node

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// lobbyWait covers an ordinary start, and leaves a 503 well within five seconds.
const lobbyWait = 3 * time.Second

// lobby answers for a node that is waiting for its servers, so that a supervisor sees it alive
// and a load balancer sees it not ready. Once open, it hands every request to the API.
type lobby struct {
	opened   chan struct{}
	api      http.Handler
	stopping <-chan struct{}
}

func (l *lobby) open(api http.Handler) {
	l.api = api
	close(l.opened)
}

func (l *lobby) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case <-l.opened:
		l.api.ServeHTTP(w, r)
	default:
		l.hold(w, r)
	}
}

func (l *lobby) hold(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"status":"ok"}`))
		return
	}
	if r.URL.Path != "/readyz" {
		select {
		case <-l.opened:
			l.api.ServeHTTP(w, r)
			return
		case <-l.stopping:
		case <-time.After(lobbyWait):
		}
	}
	p := job.ErrUnavailable.Problem("", "the node is starting, and waits for Redis or NATS; its log says which")
	p.Status, p.Title = http.StatusServiceUnavailable, http.StatusText(http.StatusServiceUnavailable)
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // fails only if the caller has gone
}
