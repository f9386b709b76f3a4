package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/wire"
)

// Connect opens another connection to the node's NATS server, through memory if that is in this process.
func (n *Node) Connect() (*nats.Conn, error) { return wire.Connect(n.NATSURL, n.natsOptions...) }

func (n *Node) openNATS(ctx context.Context) (*nats.Conn, error) {
	prepare := n.startNATS
	if n.cfg.NATS != "" {
		prepare = n.useGivenNATS
	}
	if err := prepare(); err != nil {
		return nil, err
	}
	conn, err := n.Connect()
	if err != nil {
		return nil, fmt.Errorf("NATS at %s: %w", n.NATSAddress(), err)
	}
	n.onClose(func() error {
		conn.Close()
		return nil
	})
	if err := awaitConnected(ctx, conn); err != nil {
		return nil, fmt.Errorf("NATS at %s: %w", n.NATSAddress(), err)
	}
	if lacksJetStream(ctx, conn) {
		return nil, fmt.Errorf("NATS at %s has no JetStream for this account; start the server with --jetstream", n.NATSAddress())
	}
	return conn, nil
}

func (n *Node) useGivenNATS() error {
	n.NATSURL = n.cfg.NATS
	if n.cfg.NATSCreds == "" {
		return nil
	}
	if _, err := os.ReadFile(n.cfg.NATSCreds); err != nil {
		return fmt.Errorf("--nats-creds: %w", err)
	}
	n.natsOptions = []nats.Option{nats.UserCredentials(n.cfg.NATSCreds)}
	return nil
}

func (n *Node) startNATS() error {
	address, err := loopback("--nats-listen", n.cfg.NATSListen)
	if err != nil {
		return err
	}
	dir, err := n.natsDir()
	if err != nil {
		return err
	}
	server, err := embedded.StartNATS(embedded.NATSConfig{Listen: address, Dir: dir, Logger: n.cfg.Logger})
	if err != nil {
		return explainListen("--nats-listen", address, err)
	}
	n.onClose(func() error {
		server.Close()
		return nil
	})
	n.NATSURL = server.URL
	n.natsOptions = []nats.Option{server.InProcess()}
	return nil
}

// natsDir is temporary for a node that was given its Redis, so that such a node needs no data directory.
func (n *Node) natsDir() (string, error) {
	if n.Redis != nil {
		return filepath.Join(n.Redis.Dir, "nats"), nil
	}
	dir, err := os.MkdirTemp("", "ninesharp-nats-")
	if err != nil {
		return "", fmt.Errorf("make a directory for NATS: %w", err)
	}
	n.onClose(func() error { return os.RemoveAll(dir) })
	return dir, nil
}

// awaitConnected turns a wrong address or password into an error at the start. Left alone,
// the connection would try for ever while the node accepted jobs that no worker could get.
func awaitConnected(ctx context.Context, conn *nats.Conn) error {
	const limit = 5 * time.Second
	giveUp := time.After(limit)
	for !conn.IsConnected() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-giveUp:
			return fmt.Errorf("not connected after %v: %w", limit, cmp.Or(conn.LastError(), errors.New("no answer")))
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// lacksJetStream is true only on a definite answer, since a cluster that is electing a leader gives none.
func lacksJetStream(ctx context.Context, conn *nats.Conn) bool {
	js, err := jetstream.New(conn)
	if err == nil {
		_, err = js.AccountInfo(ctx)
	}
	return errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}
