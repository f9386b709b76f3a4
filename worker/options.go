package worker

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

// Option changes one of a worker's settings.
type Option struct{ apply func(*settings) }

type settings struct {
	name         string
	namespace    protocol.Namespace
	queues       []string
	concurrency  int
	lease, drain time.Duration
	log          *slog.Logger
}

func defaultSettings() settings {
	host, _ := os.Hostname() // the name is only for display
	return settings{
		name:        fmt.Sprintf("%.100s-%d", cmp.Or(host, "worker"), os.Getpid()),
		namespace:   protocol.DefaultNamespace,
		queues:      []string{job.Default},
		concurrency: 10,
		lease:       30 * time.Second,
		drain:       25 * time.Second,
		log:         slog.Default(),
	}
}

// Concurrency sets how many jobs run at once. The default is 10.
func Concurrency(n int) Option { return Option{func(s *settings) { s.concurrency = n }} }

// Queues sets the queues to take jobs from, with no preference among them. The default is "default".
func Queues(names ...string) Option {
	return Option{func(s *settings) { s.queues = slices.Compact(slices.Sorted(slices.Values(names))) }}
}

// Namespace must match the nodes' own. The default is "ninesharp".
func Namespace(name string) Option {
	return Option{func(s *settings) { s.namespace = protocol.Namespace(name) }}
}

// Lease sets how long the jobs of a worker that dies wait to be retried, from 1 s to 12 h. It does not
// limit how long a job may run, since leases are renewed. The default is 30 s.
func Lease(d time.Duration) Option { return Option{func(s *settings) { s.lease = d }} }

// Drain sets how long running jobs get to finish once Run's context has ended. The default is 25 s.
func Drain(d time.Duration) Option { return Option{func(s *settings) { s.drain = d }} }

// Name sets the name recorded on the worker's jobs. The default is the host's name and the process id.
func Name(name string) Option { return Option{func(s *settings) { s.name = name }} }

// Logger sets where warnings are logged. The default is slog.Default().
func Logger(log *slog.Logger) Option {
	return Option{func(s *settings) { s.log = cmp.Or(log, s.log) }}
}

func (s *settings) validate() error {
	switch {
	case s.concurrency < 1 || s.concurrency > protocol.MaxSlots:
		return fmt.Errorf("concurrency: expected 1 to %d, got %d", protocol.MaxSlots, s.concurrency)
	case s.lease < protocol.MinLease || s.lease > protocol.MaxLease:
		return fmt.Errorf("lease: expected 1s to 12h, got %v", s.lease)
	case s.drain < 0:
		return fmt.Errorf("drain: expected 0 or more, got %v", s.drain)
	case len(s.queues) < 1 || len(s.queues) > protocol.MaxQueues:
		return fmt.Errorf("queues: expected 1 to %d, got %d", protocol.MaxQueues, len(s.queues))
	}
	for _, queue := range s.queues {
		if err := job.CheckQueue(queue); err != nil {
			return fmt.Errorf("queue: %w", err)
		}
	}
	if err := job.CheckName(s.name); err != nil {
		return fmt.Errorf("name: %w", err)
	}
	return s.namespace.Check()
}
