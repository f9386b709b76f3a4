package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/retry"
)

// Connect opens another connection to the node's NATS server, through memory if that is in this process.
// It keeps reconnecting even if its credentials are refused, since the server may be restarted with a fix.
func (n *Node) Connect() (*nats.Conn, error) {
	return n.nats.Connect(n.cfg.Logger, append([]nats.Option{nats.IgnoreAuthErrorAbort()}, n.natsOptions...)...)
}

func (n *Node) openNATS(ctx context.Context) (*nats.Conn, error) {
	n.nats = n.cfg.externalNATS()
	if n.nats.URL == "" {
		if err := n.startNATS(); err != nil {
			return nil, err
		}
	}
	n.NATSURL = n.nats.URL
	conn, err := n.Connect()
	if err != nil {
		return nil, err
	}
	n.onClose(func() error {
		conn.Close()
		return nil
	})
	if err := awaitConnected(ctx, conn); err != nil {
		return nil, n.nats.wrapError(err)
	}
	if lacksJetStream(ctx, conn) {
		return nil, fmt.Errorf("NATS at %s has no JetStream for this account; start the server with --jetstream, "+
			"or if it is a leaf node and JetStream is in another domain, give --nats a server of that domain", n.NATSAddress())
	}
	return conn, nil
}

func (n *Node) startNATS() error {
	address, err := n.cfg.bindAddress("--nats-listen", n.cfg.NATSListen)
	if err != nil {
		return err
	}
	dir, err := n.natsDir()
	if err != nil {
		return err
	}
	config := embedded.NATSConfig{Listen: address, Dir: dir, Logger: n.cfg.Logger, TLS: n.tls.Clone()}
	if n.keyring != nil {
		config.Admit = n.authenticateNATS
	}
	server, err := embedded.StartNATS(config)
	if err != nil {
		return explainListenError("--nats-listen", address, err)
	}
	n.onClose(func() error {
		server.Close()
		return nil
	})
	n.nats.URL = "nats://" + n.localAddress("--nats-listen", strings.TrimPrefix(server.URL, "nats://"))
	n.natsOptions = []nats.Option{server.InProcess(), nats.Token(n.cfg.AdminToken)}
	return nil
}

// authenticateNATS gives a worker only the subjects that it needs, and an admin all.
func (n *Node) authenticateNATS(token, name string) (embedded.Access, error) {
	principal, err := n.keyring.Check(context.Background(), token)
	if err != nil {
		return embedded.Access{}, err
	}
	access := embedded.Access{Revoked: principal.Revoked()}
	switch principal.Role {
	case job.RoleAdmin:
	case job.RoleWorker:
		access.Publish = protocol.Namespace(n.cfg.Namespace).WorkerSubjects()
		access.Subscribe = []string{protocol.Inbox(token, name) + ".>"}
	default:
		return embedded.Access{}, job.ErrForbidden
	}
	return access, nil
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

// awaitConnected waits for a server that is down, but fails if one answers and refuses the node.
func awaitConnected(ctx context.Context, conn *nats.Conn) error {
	for !conn.IsConnected() {
		if refusal := protocol.Refusal(conn.LastError()); refusal != nil {
			return refusal
		}
		if retry.Sleep(ctx, 10*time.Millisecond) != nil {
			return context.Cause(ctx)
		}
	}
	return nil
}

// lacksJetStream is true only on a definite answer, since a cluster that is electing a leader gives none.
func lacksJetStream(ctx context.Context, conn *nats.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	js, err := jetstream.New(conn)
	if err == nil {
		_, err = js.AccountInfo(ctx)
	}
	// In a cluster, JetStream may be on servers that have yet to start.
	absent := errors.Is(err, jetstream.ErrJetStreamNotEnabled) && conn.ConnectedClusterName() == ""
	return absent || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}
