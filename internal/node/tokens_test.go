package node_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func guarded(t *testing.T, redisURL string) node.Config {
	cfg := local(t)
	cfg.Redis, cfg.AdminToken = redisURL, adminToken
	return cfg
}

func newToken(t *testing.T, n *node.Node, name string, role job.Role) string {
	t.Helper()
	token, err := admin(t, n).CreateToken(t.Context(), job.Token{Name: name, Role: role})
	must(t, err)
	return token.Secret
}

func bearing(token, url string) string { return strings.Replace(url, "//", "//"+token+"@", 1) }

func TestOnlyWorkersAndAdminsGetIntoTheNodesNATS(t *testing.T) {
	t.Parallel()
	n := start(t, guarded(t, testbed.AnyRedis(t)))
	for _, url := range []string{
		n.NATSURL, bearing("hunter2", n.NATSURL), bearing("ns_"+strings.Repeat("A", 26), n.NATSURL),
		bearing(newToken(t, n, "p", job.RoleProducer), n.NATSURL), bearing(newToken(t, n, "v", job.RoleViewer), n.NATSURL),
	} {
		conn, err := worker.Connect(url)
		if err == nil {
			conn.Close()
		}
		if !errors.Is(err, nats.ErrAuthorization) || !strings.Contains(err.Error(), "nats://TOKEN@HOST") {
			t.Errorf("%s: got %v, want a refusal that says what to do", url, err)
		}
	}

	token := newToken(t, n, "w", job.RoleWorker)
	plain, err := nats.Connect(bearing(token, n.NATSURL), nats.Timeout(time.Minute))
	must(t, err)
	defer plain.Close()
	for _, conn := range []*nats.Conn{
		plain, connect(t, bearing(token, n.NATSURL)), connect(t, n.NATSURL, nats.Token(token), nats.Name("app")),
		connect(t, bearing(adminToken, n.NATSURL)),
	} {
		runAJobOver(t, n, conn)
		must(t, conn.Flush())
		must(t, conn.LastError()) // nothing that a worker does was denied
	}
}

func TestAWorkersTokenAllowsNoMoreThanAWorkerNeeds(t *testing.T) {
	t.Parallel()
	n := start(t, guarded(t, testbed.AnyRedis(t)))
	url := bearing(newToken(t, n, "shared", job.RoleWorker), n.NATSURL)
	other, conn := connect(t, url), connect(t, url, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	runAJobOver(t, n, other)
	denied := func(subject string) {
		t.Helper()
		must(t, conn.FlushTimeout(time.Minute))
		if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), `"`+subject+`"`) {
			t.Errorf("%s: got %v, want it denied", subject, err)
		}
	}

	ns := protocol.Namespace(n.Namespace())
	for _, subject := range []string{">", "_INBOX.>", "_INBOX.*.*.*", other.Opts.InboxPrefix + ".>", ns.Sync(), ns.StreamSubjects(job.Normal)} {
		_, err := conn.SubscribeSync(subject)
		must(t, err)
		denied(subject)
	}
	stream := ns.Stream(job.Normal)
	for _, subject := range []string{
		ns.LaneSubject(job.Normal, "default", "default"), other.NewInbox(), "other.v1.sync", "$JS.API.STREAM.DELETE." + stream,
		"$JS.API.STREAM.PURGE." + stream, "$JS.API.CONSUMER.DELETE." + stream + ".default", "$SYS.REQ.ACCOUNT.PING.CONNZ",
	} {
		must(t, conn.Publish(subject, nil))
		denied(subject)
	}
	// Nor will the node publish there for it, as a reply.
	must(t, conn.PublishRequest(ns.Sync(), "$JS.API.STREAM.DELETE."+stream, nil))
	denied("$JS.API.STREAM.DELETE." + stream)

	js, err := jetstream.New(connect(t, bearing(adminToken, n.NATSURL)))
	must(t, err)
	_, err = js.Consumer(t.Context(), stream, "default")
	must(t, err)
}

func TestRevokingATokenOnOneNodeStopsItsWorkerOnAnother(t *testing.T) {
	t.Parallel()
	redis := testbed.AnyRedis(t)
	first, second := start(t, guarded(t, redis)), start(t, guarded(t, redis))
	conn := connect(t, bearing(newToken(t, first, "w", job.RoleWorker), second.NATSURL))
	spared := connect(t, bearing(newToken(t, first, "spared", job.RoleWorker), second.NATSURL))
	w, stopped := doubler(t, conn), make(chan error, 1)
	go func() { stopped <- w.Run(t.Context()) }()

	must(t, admin(t, first).RevokeToken(t.Context(), "w"))
	testbed.Eventually(t, "the worker to stop", func() bool { return len(stopped) > 0 })
	if err := <-stopped; !errors.Is(err, nats.ErrAuthorization) || !strings.Contains(err.Error(), "revoked") {
		t.Errorf("got %v, want it to say why", err)
	}
	if !spared.IsConnected() || spared.Stats().Reconnects > 0 {
		t.Error("another token's connection was ended too")
	}
}

func TestAWorkerWaitsForANodeThatCannotCheckItsToken(t *testing.T) {
	t.Parallel()
	redis := testbed.AnyRedis(t)
	link := testbed.Proxy(t, redis)
	first, second := start(t, guarded(t, redis)), start(t, guarded(t, link.URL))
	link.Cut()
	token := newToken(t, first, "w", job.RoleWorker)
	conn := connect(t, bearing(token, second.NATSURL), nats.Timeout(time.Minute))
	if conn.IsConnected() {
		t.Fatal("it got in with a token that the node could not check")
	}
	link.Mend()
	runAJobOver(t, second, conn)
}
