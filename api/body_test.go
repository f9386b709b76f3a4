package api_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// sendHeaders sends the headers of a submit and none of its body. It returns the connection, and a function that reads the next reply's status.
func (f *fixture) sendHeaders(size int, headers string) (net.Conn, func() int) {
	f.t.Helper()
	conn, err := net.Dial("tcp", f.server.Listener.Addr().String())
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n%s\r\n", size, headers)
	replies := bufio.NewReader(conn)
	return conn, func() int {
		f.t.Helper()
		r, err := http.ReadResponse(replies, nil)
		if err != nil {
			f.t.Fatal(err)
		}
		defer r.Body.Close()
		return r.StatusCode
	}
}

func wantStatus(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Fatalf("got status %d, want %d", got, want)
	}
}

func TestBody_RequestIsRefusedBeforeItArrives(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	for _, headers := range []string{"", "Expect: 100-continue\r\n"} {
		_, status := f.sendHeaders(1<<40, headers)
		wantStatus(t, status(), http.StatusRequestEntityTooLarge)
	}
	guarded, _ := f.withTokens()
	_, status := guarded.sendHeaders(1000, "")
	wantStatus(t, status(), http.StatusUnauthorized)

	// The reply comes first, and yet a client that only reads once it has sent everything is not cut off.
	conn, status := f.sendHeaders(job.MaxRequestBytes+1, "")
	wantStatus(t, status(), http.StatusRequestEntityTooLarge)
	if _, err := conn.Write(make([]byte, job.MaxRequestBytes+1)); err != nil {
		t.Error(err)
	}
}

func TestBody_SlowSendersHoldNobodyUpAndAreCutOff(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testbed.AnyRedis(t))
	var silent []func() int
	for range 4 {
		conn, status := f.sendHeaders(job.MaxRequestBytes, "Expect: 100-continue\r\n")
		wantStatus(t, status(), http.StatusContinue)
		fmt.Fprint(conn, "{")
		silent = append(silent, status)
	}
	large := `{"kind":"k","payload":"` + strings.Repeat("a", 100_000) + `"}`
	f.submit(large)
	for _, status := range silent {
		wantStatus(t, status(), http.StatusRequestTimeout)
	}
	f.expectWaiting(1)
}

func TestBody_OneTokenCannotTakeAllTheMemory(t *testing.T) {
	t.Parallel()
	f, _ := newFixture(t, testbed.AnyRedis(t)).withTokens()
	asGreedy := f.token(`{"name":"greedy","role":"producer"}`)
	for range 3 { // two fill its half, and one overdraws
		conn, _ := f.sendHeaders(job.MaxRequestBytes, asGreedy+"\r\n")
		defer conn.Close()
		_, _ = conn.Write(make([]byte, job.MaxRequestBytes-1)) // one that is refused may be cut off
	}
	large := `{"kind":"k","payload":"` + strings.Repeat("a", 200_000) + `"}`
	testbed.Eventually(t, "its share to be used up", func() bool {
		return strings.Contains(f.do("POST /v1/jobs", large, asGreedy).body, "other large requests")
	})
	f.submit(large, asAdmin)
}
