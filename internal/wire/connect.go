package wire

import (
	"errors"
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
	if _, quotes := errors.AsType[*url.Error](err); quotes { // it may quote a password
		return nil, errors.New("expected a NATS URL such as nats://127.0.0.1:4222, with any password percent-encoded")
	}
	return nc, err
}
