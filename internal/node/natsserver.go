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

// NATSServer says how a node or a worker reaches NATS. Its errors name the flags that set it.
type NATSServer struct {
	URL   string // or several, with commas between
	Creds string // a file
	TLS   TLSFiles
}

// Validate opens no file and no connection. It accepts a URL with no scheme, as NATS clients do.
func (s NATSServer) Validate() error {
	for address := range strings.SplitSeq(s.URL, ",") {
		address = strings.TrimSpace(address)
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if !isWellFormedURL(address) {
			return malformedURL("--nats", "nats://HOST:4222")
		}
	}
	return s.TLS.checkPair("--nats")
}

// Connect is protocol.Connect with the server's credentials, and logs each outage as it starts and ends.
func (s NATSServer) Connect(log *slog.Logger, more ...nats.Option) (*nats.Conn, error) {
	outages := outage.New(log.With("address", redact(s.URL)), "reach NATS")
	onDown := func(_ *nats.Conn, err error) {
		if err != nil { // there is none when the connection is closed on purpose
			outages.Note(context.Background(), err)
		}
	}
	onUp := func(*nats.Conn) { outages.Note(context.Background(), nil) }
	options := []nats.Option{
		nats.DisconnectErrHandler(onDown), nats.ReconnectErrHandler(onDown), nats.ConnectHandler(onUp), nats.ReconnectHandler(onUp),
		nats.ErrorHandler(func(nc *nats.Conn, _ *nats.Subscription, err error) {
			if nc.IsConnected() { // otherwise it is part of an outage, which is logged already
				log.Warn("NATS reports trouble", "error", err)
			}
		}),
	}
	tlsConfig, err := s.TLS.clientConfig("--nats", log)
	if err != nil {
		return nil, err
	}
	if tlsConfig != nil {
		options = append(options, nats.Secure(tlsConfig))
	}
	if s.Creds != "" {
		options = append(options, s.loadCredentials)
	}
	conn, err := protocol.Connect(s.URL, append(options, more...)...)
	return conn, s.wrapError(err)
}

// loadCredentials signs something with the file's key. Otherwise a file with no key would look like an outage.
func (s NATSServer) loadCredentials(o *nats.Options) error {
	err := nats.UserCredentials(s.Creds)(o)
	if err == nil {
		_, err = o.SignatureCB([]byte("a trial"))
	}
	if err != nil {
		return fmt.Errorf("--nats-creds: expected a file with a user's JWT and seed: %w", err)
	}
	return nil
}

func (s NATSServer) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("NATS at %s: %w", redact(s.URL), err)
}
