package node

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/alerts"
	"github.com/ninesharp/ninesharp/internal/metrics"
	"github.com/ninesharp/ninesharp/internal/store"
)

// startMonitoring starts the metrics recorder and the alerts. They start before anything that uses
// the store, so they stop after it, and the last attempts are counted.
func (n *Node) startMonitoring(st *store.Store) *metrics.Recorder {
	recorder := metrics.NewRecorder(st, n.cfg.Logger)
	n.runLoop("history", recorder.Run)
	if n.cfg.AlertURL != "" {
		n.runLoop("alerts", func(ctx context.Context) error {
			return alerts.Run(ctx, alerts.Config{Store: st, URL: n.cfg.AlertURL, Namespace: n.cfg.Namespace, Logger: n.cfg.Logger})
		})
	}
	return recorder
}
