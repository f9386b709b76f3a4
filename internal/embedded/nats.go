package embedded

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// ticketMemory bounds the streams. Tickets are small and their number follows the workers' free slots.
const ticketMemory = 256 << 20

// handshakeSeconds is how long a client has for its TLS handshake, and then again for its credentials.
const handshakeSeconds = 10

// NATSConfig says where an in-process NATS server listens.
type NATSConfig struct {
	Listen string // host:port; port 0 picks a free one
	Dir    string // JetStream's own directory, which holds nothing that matters
	Logger *slog.Logger
	// TLS, if set, is offered to clients, who may still connect without.
	TLS *tls.Config
	// Admit, if set, is asked about each client.
	Admit Admit
}

// NATS is a NATS server with JetStream that runs in this process.
type NATS struct {
	URL string

	server    *server.Server
	stopLoops context.CancelFunc
	loops     sync.WaitGroup
}

// StartNATS returns once the server accepts connections.
func StartNATS(cfg NATSConfig) (*NATS, error) {
	if cfg.Dir == "" {
		return nil, errors.New("start NATS: no directory given")
	}
	host, port, err := splitListen(cfg.Listen)
	if err != nil {
		return nil, err
	}
	options := &server.Options{
		Host:               host,
		Port:               port,
		NoSigs:             true,
		JetStream:          true,
		JetStreamMaxMemory: ticketMemory,
		JetStreamMaxStore:  -1,
		StoreDir:           cfg.Dir,
		TLSConfig:          cfg.TLS,
		AllowNonTLS:        cfg.TLS != nil,
		TLSTimeout:         handshakeSeconds,
		AuthTimeout:        handshakeSeconds,
	}
	var auth *authenticator
	if cfg.Admit != nil {
		auth = &authenticator{admit: cfg.Admit, revoked: map[uint64]<-chan struct{}{}}
		options.CustomClientAuthentication = auth
	}
	srv, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	log := natsLog{logger: orDiscard(cfg.Logger), fatal: make(chan error, 1)}
	srv.SetLogger(log, false, false)

	ctx, cancel := context.WithCancel(context.Background())
	n := &NATS{server: srv, stopLoops: cancel}
	if auth != nil {
		auth.server = srv
		n.loops.Go(func() { auth.Run(ctx) })
	}
	srv.Start()
	if err := n.awaitReady(log.fatal); err != nil {
		n.Close()
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	n.URL = "nats://" + srv.Addr().String()
	return n, nil
}

// InProcess makes a client reach the server through memory instead of TCP.
func (n *NATS) InProcess() nats.Option { return nats.InProcessServer(n.server) }

// Close stops the server and waits for it.
func (n *NATS) Close() {
	n.server.Shutdown()
	n.server.WaitForShutdown()
	n.stopLoops()
	n.loops.Wait()
}

// awaitReady watches the log too, because that is the only place where the server says why it did not start.
func (n *NATS) awaitReady(fatal <-chan error) error {
	deadline := time.Now().Add(time.Minute)
	for time.Now().Before(deadline) {
		ready := n.server.ReadyForConnections(10 * time.Millisecond)
		select {
		case err := <-fatal:
			return err
		default:
		}
		if ready {
			return nil
		}
	}
	return errors.New("not ready after a minute")
}

func splitListen(listen string) (host string, port int, err error) {
	host, digits, err := net.SplitHostPort(listen)
	if err == nil {
		port, err = strconv.Atoi(digits)
	}
	if err != nil {
		return "", 0, fmt.Errorf("start NATS: expected host:port to listen on, got %q", listen)
	}
	if port == 0 {
		port = server.RANDOM_PORT // to the server, 0 means 4222
	}
	return host, port, nil
}

// natsLog passes on the server's warnings and errors, and keeps its first fatal one.
type natsLog struct {
	logger *slog.Logger
	fatal  chan error
}

func (natsLog) Noticef(string, ...any) {}
func (natsLog) Debugf(string, ...any)  {}
func (natsLog) Tracef(string, ...any)  {}

func (l natsLog) Warnf(format string, args ...any) {
	l.log(slog.LevelWarn, fmt.Sprintf(format, args...))
}

func (l natsLog) Errorf(format string, args ...any) {
	l.log(slog.LevelError, fmt.Sprintf(format, args...))
}

// log lowers a message about one client to the debug level: the client is told, and anyone could fill the log with those.
func (l natsLog) log(level slog.Level, message string) {
	if strings.Contains(message, " - cid:") {
		level = slog.LevelDebug
	}
	l.logger.Log(context.Background(), level, "NATS server", "says", message)
}

func (l natsLog) Fatalf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	for _, arg := range args {
		if cause, ok := arg.(*net.OpError); ok {
			err = cause // so that callers can recognise a port in use
		}
	}
	select {
	case l.fatal <- err:
	default:
	}
}

func orDiscard(logger *slog.Logger) *slog.Logger {
	if logger == nil {
		return slog.New(slog.DiscardHandler)
	}
	return logger
}
