package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"regexp"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

// NATSServer says how a node or a worker reaches NATS. Its errors name the flags that set it.
type NATSServer struct {
	URL   string // or several, with commas between
	Creds string // a file
	TLS   TLSFiles
	// TLSFirst is for a server that wants the handshake before it says anything.
	TLSFirst bool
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
	onRetry := func(nc *nats.Conn, err error) { onDown(nc, s.explainSilence(err)) }
	onUp := func(*nats.Conn) { outages.Note(context.Background(), nil) }
	options := []nats.Option{
		nats.DisconnectErrHandler(onDown), nats.ReconnectErrHandler(onRetry), nats.ConnectHandler(onUp), nats.ReconnectHandler(onUp),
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
	if s.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if s.Creds != "" {
		options = append(options, s.loadCredentials)
	}
	conn, err := protocol.Connect(s.URL, append(options, more...)...)
	return conn, s.wrapError(err)
}

// loadCredentials signs something with the file's key. Otherwise a file with no key would look like an outage.
func (s NATSServer) loadCredentials(o *nats.Options) error {
	option, err := s.credentials()
	if err == nil {
		err = option(o)
	}
	if err == nil {
		_, err = o.SignatureCB([]byte("a trial"))
	}
	if err != nil {
		return fmt.Errorf("--nats-creds: expected a file with a user's JWT and seed, or with only a seed: %w", err)
	}
	return nil
}

var jwtPattern = regexp.MustCompile(`^eyJ[\w-]+\.[\w-]+\.[\w-]+$`)

// credentials tells the two kinds of file apart. nats.go takes whatever comes first in one for a JWT, and sends that to the server.
func (s NATSServer) credentials() (nats.Option, error) {
	text, err := os.ReadFile(s.Creds)
	if err != nil {
		return nil, err
	}
	if first, _ := nkeys.ParseDecoratedJWT(text); jwtPattern.MatchString(strings.TrimSpace(first)) { // it never fails
		return nats.UserCredentials(s.Creds), nil
	}
	return nats.NkeyOptionFromSeed(s.Creds)
}

func (s NATSServer) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("NATS at %s: %w", redact(s.URL), s.explainSilence(err))
}

// explainSilence adds the likely cause if a server took the connection and then said nothing.
func (s NATSServer) explainSilence(err error) error {
	failed, ok := errors.AsType[*net.OpError](err)
	wasSilent := errors.Is(err, io.EOF) || (ok && failed.Op == "read" && failed.Timeout())
	if wasSilent && !s.TLSFirst {
		return fmt.Errorf("%w; if the server has handshake_first, add --nats-tls-first", err)
	}
	return err
}
