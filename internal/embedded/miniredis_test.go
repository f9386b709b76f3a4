package embedded_test

import (
	"io"
	"net"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/ninesharp/ninesharp/internal/embedded"
)

func TestCloseMiniredis_KeepsTheServerForACommandInFlight(t *testing.T) {
	t.Parallel()
	m := miniredis.RunT(t)
	conn, err := net.Dial("tcp", m.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()

	arrived := make(chan struct{})
	kept := false
	m.Server().SetPreHook(func(*server.Peer, string, ...string) bool {
		close(arrived)
		_, _ = io.Copy(io.Discard, conn) // until the server hangs up
		kept = m.Server() != nil
		return !kept // skips the command if it would panic
	})
	if _, err := io.WriteString(conn, "*1\r\n$4\r\nINFO\r\n"); err != nil {
		t.Fatal(err)
	}
	<-arrived
	embedded.CloseMiniredis(m)
	if !kept {
		t.Error("the command found no server")
	}
}
