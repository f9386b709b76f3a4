package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"time"
)

const (
	loopback = "127.0.0.1"
	// Ports come from below the kernel's own range, where no outgoing connection takes one while its server is dead.
	firstPort, lastPort = 12000, 32000

	// patience bounds a wait for something that must happen. A busy machine is no fault.
	patience  = 2 * time.Minute
	pollEvery = 50 * time.Millisecond
)

// site is this machine, and all that a run has put on it.
type site struct {
	dir string
	// abort ends the run with a cause.
	abort     context.CancelCauseFunc
	lastPort  int
	processes []*process
	links     []*link
}

// port returns a free one. If there is none, whatever is to listen on it will say so.
func (s *site) port() string {
	s.lastPort = cmp.Or(s.lastPort, firstPort+rand.N(lastPort-firstPort-1000))
	for s.lastPort++; s.lastPort < lastPort; s.lastPort++ {
		if listener, err := net.Listen("tcp", address(strconv.Itoa(s.lastPort))); err == nil {
			listener.Close()
			break
		}
	}
	return strconv.Itoa(s.lastPort)
}

func address(port string) string { return net.JoinHostPort(loopback, port) }

func (s *site) close() {
	for _, p := range s.processes {
		p.kill()
	}
	for _, l := range s.links {
		l.close()
	}
}

// await repeats try until it returns nil, and gives up with its last error.
func await(ctx context.Context, what string, try func() error) error {
	return awaitEvery(ctx, pollEvery, what, try)
}

func awaitEvery(ctx context.Context, pause time.Duration, what string, try func() error) error {
	for began := time.Now(); ; {
		err := try()
		switch {
		case err == nil:
			return nil
		case time.Since(began) > patience:
			return fmt.Errorf("waited %v for %s: %w", patience, what, err)
		case !outlast(ctx, pause):
			return context.Cause(ctx)
		}
	}
}

// outlast sleeps, and reports whether ctx is still alive.
func outlast(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
