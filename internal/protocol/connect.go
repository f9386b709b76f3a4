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

// Connect opens a connection that waits for its server, reconnects for ever, notices a dead connection
// within seconds, and buffers nothing while it is disconnected. The options override these defaults.
// It fails if a server is there and refuses it.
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

	// With RetryOnFailedConnect, nats.go does not say why a server refused it. So the first try is made without.
	nc, err := nats.Connect(address, append(slices.Clip(opts), nats.RetryOnFailedConnect(false))...)
	if refusal := Refusal(err); refusal != nil {
		return nil, refusal
	}
	if err != nil {
		nc, err = nats.Connect(address, opts...)
	}
	if _, badURL := errors.AsType[*url.Error](err); badURL { // its text may quote a password
		return nil, errors.New("expected a NATS URL such as nats://127.0.0.1:4222, with any password percent-encoded")
	}
	return nc, err
}

// Refusal explains an error that waiting will not cure, and returns nil for any other.
func Refusal(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isAuthError(err):
		return fmt.Errorf("the credentials are missing, wrong or revoked; a node's own server takes a worker's token, as nats://TOKEN@HOST: %w", err)
	case untrusted:
		return fmt.Errorf("the server's certificate is not trusted; give its authority, and use a host name that it lists: %w", err)
	case isTLSAlert(err):
		return fmt.Errorf("the server wants a client certificate from an authority that it trusts: %w", err)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return err
	}
	return nil
}

func isAuthError(err error) bool {
	return errors.Is(err, nats.ErrAuthorization) || errors.Is(err, nats.ErrAuthExpired) ||
		errors.Is(err, nats.ErrAuthRevoked) || errors.Is(err, nats.ErrAccountAuthExpired)
}

// isTLSAlert reports whether the other end broke off the handshake, which crypto/tls calls a remote error.
func isTLSAlert(err error) bool {
	opError, ok := errors.AsType[*net.OpError](err)
	return ok && opError.Op == "remote error"
}

// WhyClosed returns nats.ErrConnectionClosed, with the cause if the server ended the connection for good.
func WhyClosed(nc *nats.Conn) error {
	if refusal := Refusal(nc.LastError()); refusal != nil {
		return fmt.Errorf("%w: %w", nats.ErrConnectionClosed, refusal)
	}
	return nats.ErrConnectionClosed
}
