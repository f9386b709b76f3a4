package chaos

import (
	"context"
	"net"
	"os/exec"
	"testing"
)

// fixture is a host with nothing on it yet.
type fixture struct {
	*host
	t   *testing.T
	ctx context.Context // ends when the run is aborted
}

func newFixture(t *testing.T) *fixture {
	ctx, abort := context.WithCancelCause(t.Context())
	f := &fixture{host: &host{dir: t.TempDir(), abort: abort}, t: t, ctx: ctx}
	t.Cleanup(f.close)
	return f
}

// shell starts a script as the process "victim".
func (f *fixture) shell(script string) *process {
	f.t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		f.t.Skip("PATH has no sh")
	}
	p := f.newProcess("victim", "sh", "-c", script)
	must(f.t, p.start())
	return p
}

// startProxy returns a proxy, and a way to get both ends of a new connection through it.
func (f *fixture) startProxy() (p *proxy, connect func() (client, server net.Conn)) {
	listener, err := net.Listen("tcp", address("0"))
	must(f.t, err)
	f.t.Cleanup(func() { listener.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	p = f.newProxy(port)
	must(f.t, p.Start())
	return p, func() (client, server net.Conn) {
		client, err := net.Dial("tcp", address(p.port))
		must(f.t, err)
		f.t.Cleanup(func() { client.Close() })
		server, err = listener.Accept()
		must(f.t, err)
		f.t.Cleanup(func() { server.Close() })
		return client, server
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
