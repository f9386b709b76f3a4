package node

import (
	"context"
	"fmt"

	"github.com/ninesharp/ninesharp/internal/alerts"
	"github.com/ninesharp/ninesharp/internal/metrics"
	"github.com/ninesharp/ninesharp/internal/store"
)

// watch starts the history and the alerts. It comes before whatever uses the store, so that at a stop
// the last attempts are counted.
func (n *Node) watch(jobs *store.Store) *metrics.Recorder {
	recorder := metrics.NewRecorder(jobs, n.cfg.Logger)
	n.run("history", recorder.Run)
	if n.cfg.AlertURL != "" {
		n.run("alerts", func(ctx context.Context) error {
			return alerts.Run(ctx, alerts.Config{Store: jobs, URL: n.cfg.AlertURL, Namespace: n.cfg.Namespace, Logger: n.cfg.Logger})
		})
	}
	return recorder
}

func (c Config) checkAlertURL() error {
	if err := alerts.CheckURL(c.AlertURL); err != nil && c.AlertURL != "" {
		return fmt.Errorf("--alert-url: %w", err)
	}
	return nil
}
