package testbed

import (
	"context"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Link is a network path to a server that a test can break.
type Link struct {
	// URL is the server's URL with the link's address in place of the server's.
	URL string

	target  string
	running sync.WaitGroup

	mu      sync.Mutex
	mended  chan struct{} // nil unless the link is cut
	match   func(request []byte) bool
	dropped int
}

// Proxy returns a link to the server at serverURL, which lasts until the test's cleanup.
func Proxy(t testing.TB, serverURL string) *Link {
	t.Helper()
	address, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	listener := listen(t)
	link := &Link{target: address.Host}
	address.Host = listener.Addr().String()
	link.URL = address.String()

	// The test's own context ends before its cleanups, which may still need the link.
	ctx, cancel := context.WithCancel(context.Background())
	link.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			link.running.Go(func() { link.carry(ctx, client) })
		}
	})
	t.Cleanup(func() {
		cancel()
		listener.Close()
		link.running.Wait()
	})
	return link
}

// Cut holds all traffic until Mend, and tells neither end.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mended == nil {
		l.mended = make(chan struct{})
	}
}

// Mend lets traffic flow again, starting with what was held.
func (l *Link) Mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mended != nil {
		close(l.mended)
		l.mended = nil
	}
}

// DropReply lets the next request that matches reach the server, then swallows whatever the server
// sends next on that connection and closes it. match sees the bytes of one read at a time.
func (l *Link) DropReply(match func(request []byte) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.match = match
}

// Dropped counts the replies swallowed so far, so that a test can tell that its fault happened.
func (l *Link) Dropped() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dropped
}

func (l *Link) carry(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", l.target)
	if err != nil {
		return
	}
	defer server.Close()

	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var doomed atomic.Bool
	l.running.Go(func() {
		defer hangUp()
		l.pump(ctx, client, server, func(request []byte) bool {
			if l.takeMatch(request) {
				doomed.Store(true)
			}
			return true
		})
	})
	l.running.Go(func() {
		defer hangUp()
		l.pump(ctx, server, client, func([]byte) bool {
			if !doomed.Load() {
				return true
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			l.dropped++
			return false
		})
	})
	<-ctx.Done()
}

// pump copies until either end closes or pass refuses what was read. A cut link holds back a close too.
func (l *Link) pump(ctx context.Context, from, to net.Conn, pass func([]byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if !l.awaitMended(ctx) || err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (l *Link) awaitMended(ctx context.Context) bool {
	l.mu.Lock()
	mended := l.mended
	l.mu.Unlock()
	if mended == nil {
		return true
	}
	select {
	case <-mended:
		return true
	case <-ctx.Done():
		return false
	}
}

func (l *Link) takeMatch(request []byte) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.match == nil || !l.match(request) {
		return false
	}
	l.match = nil
	return true
}
