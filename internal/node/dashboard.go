package node

import (
	"net/http"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/internal/dashboard"
)

// withDashboard returns the API with the dashboard mounted on it. The dashboard is in turn a client of that API.
func withDashboard(cfg api.Config) http.Handler {
	var handler http.Handler
	callAPI := func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(w, r) }
	cfg.Dashboard = dashboard.New(http.HandlerFunc(callAPI))
	handler = api.New(cfg)
	return handler
}
