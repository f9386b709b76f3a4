package node_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func TestTokens_OnlyWorkersAndAdminsGetIntoNATS(t *testing.T) {
	t.Parallel()
	f := newFixture(t, configWithToken(t, testbed.AnyRedis(t)))
	for _, url := range []string{
		f.NATSURL, withCredentials("hunter2", f.NATSURL), withCredentials("ns_"+strings.Repeat("A", 26), f.NATSURL),
		withCredentials(f.newToken("p", job.RoleProducer), f.NATSURL), withCredentials(f.newToken("v", job.RoleViewer), f.NATSURL),
	} {
		conn, err := worker.Connect(url)
		if err == nil {
			conn.Close()
		}
		if !errors.Is(err, nats.ErrAuthorization) || !strings.Contains(err.Error(), "nats://TOKEN@HOST") {
			t.Errorf("%s: got %v, want a refusal that says what to do", url, err)
		}
	}

	token := f.newToken("w", job.RoleWorker)
	plain, err := nats.Connect(withCredentials(token, f.NATSURL), nats.Timeout(time.Minute))
	must(t, err)
	defer plain.Close()
	for _, conn := range []*nats.Conn{
		plain, connect(t, withCredentials(token, f.NATSURL)), connect(t, f.NATSURL, nats.Token(token), nats.Name("app")),
		connect(t, withCredentials(adminToken, f.NATSURL)),
	} {
		f.runJobOver(conn)
		must(t, conn.Flush())
		must(t, conn.LastError()) // nothing that a worker does was denied
	}
}

func TestTokens_WorkerGetsNoMoreSubjectsThanItNeeds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, configWithToken(t, testbed.AnyRedis(t)))
	url := withCredentials(f.newToken("shared", job.RoleWorker), f.NATSURL)
	other := connect(t, url)
	conn := connect(t, url, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	f.runJobOver(other)
	denied := func(subject string) {
		t.Helper()
		must(t, conn.FlushTimeout(time.Minute))
		if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), `"`+subject+`"`) {
			t.Errorf("%s: got %v, want it denied", subject, err)
		}
	}

	ns := protocol.Namespace(f.Namespace())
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

	js, err := jetstream.New(connect(t, withCredentials(adminToken, f.NATSURL)))
	must(t, err)
	_, err = js.Consumer(t.Context(), stream, "default")
	must(t, err)
}

func TestTokens_RevokingOnOneNodeStopsTheWorkerOnAnother(t *testing.T) {
	t.Parallel()
	redis := testbed.AnyRedis(t)
	first, second := newFixture(t, configWithToken(t, redis)), newFixture(t, configWithToken(t, redis))
	conn := connect(t, withCredentials(first.newToken("w", job.RoleWorker), second.NATSURL))
	spared := connect(t, withCredentials(first.newToken("spared", job.RoleWorker), second.NATSURL))
	w := newWorker(t, conn)
	stopped := make(chan error, 1)
	go func() { stopped <- w.Run(t.Context()) }()

	must(t, first.admin().RevokeToken(t.Context(), "w"))
	testbed.Eventually(t, "the worker to stop", func() bool { return len(stopped) > 0 })
	if err := <-stopped; !errors.Is(err, nats.ErrAuthorization) || !strings.Contains(err.Error(), "revoked") {
		t.Errorf("got %v, want it to say why", err)
	}
	if reconnects := spared.Stats().Reconnects; !spared.IsConnected() || reconnects > 0 {
		t.Errorf("another token's connection is %s after %d reconnects, want it untouched", spared.Status(), reconnects)
	}
}

func TestTokens_WorkerWaitsForANodeThatCannotCheckIt(t *testing.T) {
	t.Parallel()
	redis := testbed.AnyRedis(t)
	proxy := testbed.Proxy(t, redis)
	first, second := newFixture(t, configWithToken(t, redis)), newFixture(t, configWithToken(t, proxy.URL))
	proxy.Cut()
	token := first.newToken("w", job.RoleWorker)
	conn := connect(t, withCredentials(token, second.NATSURL), nats.Timeout(time.Minute))
	if conn.IsConnected() {
		t.Fatal("it got in with a token that the node could not check")
	}
	proxy.Mend()
	second.runJobOver(conn)
}
