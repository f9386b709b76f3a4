package protocol

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
)

// Connect opens a connection that waits for its server, never gives up, notices a dead link within
// seconds, and holds nothing back to send late. The options override these. It fails if a server
// is there and refuses it.
func Connect(address string, opts ...nats.Option) (*nats.Conn, error) {
	opts = slices.Concat([]nats.Option{
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.ReconnectJitter(100*time.Millisecond, 250*time.Millisecond),
		nats.ReconnectBufSize(-1),
		nats.PingInterval(2 * time.Second),
		nats.FlusherTimeout(5 * time.Second),
	}, opts, []nats.Option{privateInbox})

	// A connection that retries keeps the cause to itself, so the first try is made without.
	nc, err := nats.Connect(address, append(slices.Clip(opts), nats.RetryOnFailedConnect(false))...)
	if refusal := Refusal(err); refusal != nil {
		return nil, refusal
	}
	if err != nil {
		nc, err = nats.Connect(address, opts...)
	}
	if _, quotes := errors.AsType[*url.Error](err); quotes { // it may quote a password
		return nil, errors.New("expected a NATS URL such as nats://127.0.0.1:4222, with any password percent-encoded")
	}
	return nc, err
}

// Refusal explains an error that waiting will not cure, and returns nil for any other.
func Refusal(err error) error {
	is := func(target error) bool { return errors.Is(err, target) }
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	alert, _ := errors.AsType[*net.OpError](err)
	switch {
	case slices.ContainsFunc([]error{nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired}, is):
		return fmt.Errorf("the credentials are missing, wrong or revoked; a node's own server takes a worker's token, as nats://TOKEN@HOST: %w", err)
	case untrusted:
		return fmt.Errorf("the server's certificate is not trusted; give its authority, and use a host name that it lists: %w", err)
	case alert != nil && alert.Op == "remote error": // how crypto/tls reports the other end's alert
		return fmt.Errorf("the server wants a client certificate from an authority that it trusts: %w", err)
	case is(nats.ErrSecureConnWanted):
		return err
	}
	return nil
}

// WhyClosed returns nats.ErrConnectionClosed, with the cause if the server ended the connection for good.
func WhyClosed(nc *nats.Conn) error {
	if refusal := Refusal(nc.LastError()); refusal != nil {
		return fmt.Errorf("%w: %w", nats.ErrConnectionClosed, refusal)
	}
	return nats.ErrConnectionClosed
}
