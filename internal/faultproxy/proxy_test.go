package faultproxy

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is both ends of one connection through a proxy. It is in memory, so that synctest can run the clock.
type fixture struct {
	*Proxy
	client, server net.Conn
}

func newFixture(t *testing.T) *fixture {
	client, fromClient := net.Pipe()
	server, toServer := net.Pipe()
	f := &fixture{Proxy: New("", ""), client: client, server: server}
	go f.relay(t.Context(), fromClient, toServer) // synctest waits for it
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func send(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(conn, text)
	must(t, err)
}

func wantText(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	must(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func wantReadError(t *testing.T, conn net.Conn, want error) {
	t.Helper()
	_ = conn.SetReadDeadline(time.Now().Add(time.Minute)) // fails on a pipe that is closed, as the read then does
	if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, want) {
		t.Fatalf("read %d bytes, %v; want %v", n, err, want)
	}
}

func TestDelay_AddsLatencyWithoutLimitingThroughput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.SetDelay(time.Second, 0)
		began := time.Now()
		for _, text := range []string{"a", "b", "c"} {
			send(t, f.client, text)
		}
		wantText(t, f.server, "abc")
		if took := time.Since(began); took != time.Second {
			t.Errorf("three writes arrived after %v, want 1s", took)
		}
	})
}

func TestStall_HoldsOneDirectionAndThenDeliversIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.SetDelay(0, Stalled)
		send(t, f.client, "request")
		wantText(t, f.server, "request")
		send(t, f.server, "held")
		wantReadError(t, f.client, os.ErrDeadlineExceeded)

		f.SetDelay(0, 0)
		send(t, f.server, ", then more")
		wantText(t, f.client, "held, then more")
	})
}

func TestStall_HoldsBackAClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.SetDelay(Stalled, Stalled)
		f.server.Close()
		wantReadError(t, f.client, os.ErrDeadlineExceeded)

		f.SetDelay(0, 0)
		wantReadError(t, f.client, io.EOF)
	})
}

func TestDropReply_DeliversTheRequestAndClosesBothEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.DropReply(func(request []byte) bool { return string(request) == "second" })
		send(t, f.client, "first")
		wantText(t, f.server, "first")
		send(t, f.server, "kept")
		wantText(t, f.client, "kept")

		send(t, f.client, "second")
		wantText(t, f.server, "second")
		send(t, f.server, "dropped")
		wantReadError(t, f.client, io.EOF)
		wantReadError(t, f.server, io.EOF)
		if got := f.Dropped(); got != 1 {
			t.Errorf("got %d dropped replies, want 1", got)
		}
	})
}

func TestStop_DropsConnectionsUntilTheNextStart(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	proxy := New("127.0.0.1:0", listener.Addr().String())
	must(t, proxy.Start())
	defer proxy.Stop()
	address := proxy.Address()

	connect := func() (client, server net.Conn) {
		client, err := net.Dial("tcp", address)
		must(t, err)
		t.Cleanup(func() { client.Close() })
		server, err = listener.Accept()
		must(t, err)
		t.Cleanup(func() { server.Close() })
		send(t, client, "hello")
		wantText(t, server, "hello")
		return client, server
	}

	client, server := connect()
	proxy.SetDelay(Stalled, Stalled) // which must not hold Stop up
	proxy.Stop()
	wantReadError(t, client, io.EOF)
	wantReadError(t, server, io.EOF)

	proxy.SetDelay(0, 0)
	must(t, proxy.Start())
	connect()
}
