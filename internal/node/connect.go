package node

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

// NATSServer is a server that a node or a worker was given. Its errors name their flags.
type NATSServer struct {
	URL   string // or several, with commas between
	Creds string // a file
	TLS   TLSFiles
}

// Validate takes a URL with no scheme, as NATS clients do. It touches nothing.
func (s NATSServer) Validate() error {
	for address := range strings.SplitSeq(s.URL, ",") {
		if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if !wellFormed(address) {
			return malformedURL("--nats", "nats://HOST:4222")
		}
	}
	return s.TLS.checkPair("--nats")
}

// Connect is protocol.Connect with the server's credentials, and logs each outage as it starts and ends.
func (s NATSServer) Connect(log *slog.Logger, more ...nats.Option) (*nats.Conn, error) {
	outages := outage.New(log.With("address", redact(s.URL)), "reach NATS")
	note := func(_ *nats.Conn, err error) {
		if err != nil { // there is none when the connection is closed on purpose
			outages.Note(context.Background(), err)
		}
	}
	reached := func(*nats.Conn) { outages.Note(context.Background(), nil) }
	options := []nats.Option{
		nats.DisconnectErrHandler(note), nats.ReconnectErrHandler(note), nats.ConnectHandler(reached), nats.ReconnectHandler(reached),
		nats.ErrorHandler(func(nc *nats.Conn, _ *nats.Subscription, err error) {
			if nc.IsConnected() { // or it is part of an outage
				log.Warn("NATS reports trouble", "error", err)
			}
		}),
	}
	secured, err := s.TLS.client("--nats", log)
	if err != nil {
		return nil, err
	}
	if secured != nil {
		options = append(options, nats.Secure(secured))
	}
	if s.Creds != "" {
		options = append(options, s.credentials)
	}
	conn, err := protocol.Connect(s.URL, append(options, more...)...)
	return conn, s.blame(err)
}

// credentials tries the file out, or one with no key in it would pass for an outage.
func (s NATSServer) credentials(o *nats.Options) error {
	err := nats.UserCredentials(s.Creds)(o)
	if err == nil {
		_, err = o.SignatureCB([]byte("a trial"))
	}
	if err != nil {
		return fmt.Errorf("--nats-creds: expected a file with a user's JWT and seed: %w", err)
	}
	return nil
}

func (s NATSServer) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("NATS at %s: %w", redact(s.URL), err)
}
