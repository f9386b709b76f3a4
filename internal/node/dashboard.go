package node

import (
	"net/http"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/internal/dashboard"
)

// withDashboard returns the API with the dashboard mounted on it. The dashboard is in turn a client of that API.
func withDashboard(cfg api.Config) (whole http.Handler) {
	cfg.Dashboard = dashboard.New(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { whole.ServeHTTP(w, r) }))
	return api.New(cfg)
}
