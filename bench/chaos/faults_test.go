package chaos

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/faultproxy"
)

// sendByte sends a byte, and returns nil if one arrives within the timeout.
func sendByte(from, to net.Conn, timeout time.Duration) error {
	_, writeErr := from.Write([]byte{1})
	deadlineErr := to.SetReadDeadline(time.Now().Add(timeout))
	_, readErr := io.ReadFull(to, make([]byte, 1))
	return errors.Join(writeErr, deadlineErr, readErr)
}

func TestFault_DelayHoldsOneDirectionUntilItHeals(t *testing.T) {
	t.Parallel()
	p, connect := newFixture(t).startProxy()
	client, server := connect()
	holdReplies := delay("", 0, faultproxy.Stalled, p)

	must(t, holdReplies.inject())
	must(t, sendByte(client, server, awaitTimeout))
	if err := sendByte(server, client, 100*time.Millisecond); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("reading a held reply: got %v, want a timeout", err)
	}

	must(t, holdReplies.heal())
	must(t, sendByte(server, client, awaitTimeout))
	_, err := io.ReadFull(client, make([]byte, 1)) // both bytes arrive
	must(t, err)
}

func TestFault_CutDropsConnectionsUntilItHeals(t *testing.T) {
	t.Parallel()
	p, connect := newFixture(t).startProxy()
	client, server := connect()
	cutProxy := cut("", p)

	must(t, cutProxy.inject())
	if err := sendByte(client, server, awaitTimeout); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %v, want the error of a closed connection", err)
	}

	must(t, cutProxy.heal())
	client, server = connect()
	must(t, sendByte(client, server, awaitTimeout))
}
