package wire

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
)

// Connect opens a connection that never gives up, notices a dead link within seconds, and
// holds nothing back to send late. The options override these.
func Connect(address string, opts ...nats.Option) (*nats.Conn, error) {
	nc, err := nats.Connect(address, append([]nats.Option{
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.ReconnectBufSize(-1),
		nats.PingInterval(3 * time.Second),
		nats.FlusherTimeout(5 * time.Second),
	}, opts...)...)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("expected a NATS URL such as nats://127.0.0.1:4222: %w", quoting.Err) // the URL may hold a password
	}
	return nc, err
}
