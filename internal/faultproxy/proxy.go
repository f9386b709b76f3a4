// Package faultproxy is a TCP proxy that breaks the network on demand, for tests and for the chaos run.
// It can delay or stall traffic, drop one reply, and drop every connection.
package faultproxy

import (
	"context"
	"net"
	"sync"
	"time"
)

// Proxy forwards connections to one server. Start, Stop and Address are for one goroutine at a time.
type Proxy struct {
	address, target          string
	requestDelay, replyDelay delay

	stop    func() // nil while the proxy is stopped
	running sync.WaitGroup

	mu      sync.Mutex
	match   func(request []byte) bool // nil unless a reply is to be dropped
	dropped int
}

// New returns a stopped proxy from address to target. Both are host:port, and port 0 in address picks a free one.
func New(address, target string) *Proxy {
	return &Proxy{address: address, target: target}
}

// Address is where the proxy listens. After the first Start it never changes.
func (p *Proxy) Address() string { return p.address }

// Retarget sends new connections elsewhere, and leaves the open ones, as a change in the DNS does.
func (p *Proxy) Retarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

func (p *Proxy) currentTarget() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.target
}

// Start accepts connections until Stop. A proxy that was stopped can be started again.
func (p *Proxy) Start() error {
	listener, err := net.Listen("tcp", p.address)
	if err != nil {
		return err
	}
	p.address = listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	p.stop = func() {
		cancel()
		listener.Close()
	}
	p.running.Go(func() { p.accept(ctx, listener) })
	return nil
}

// Stop closes every connection and refuses new ones. Traffic that was still delayed is lost.
func (p *Proxy) Stop() {
	if p.stop == nil {
		return
	}
	p.stop()
	p.stop = nil
	p.running.Wait()
}

// SetDelay makes traffic arrive late, in each direction. It also applies to what is already on its way,
// so lifting a delay delivers all of that at once, as the end of a network partition does.
func (p *Proxy) SetDelay(requests, replies time.Duration) {
	p.requestDelay.set(requests)
	p.replyDelay.set(replies)
}

// DropReply lets the next request that matches reach the server. It then discards whatever the server
// sends next on that connection, and closes it. match sees the bytes of one read at a time.
func (p *Proxy) DropReply(match func(request []byte) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.match = match
}

// Dropped counts the replies dropped so far, so that a test can tell that its fault happened.
func (p *Proxy) Dropped() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dropped
}

// takeMatch reports whether this is the request that DropReply is waiting for. Only one request matches.
func (p *Proxy) takeMatch(request []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.match == nil || !p.match(request) {
		return false
	}
	p.match = nil
	return true
}

func (p *Proxy) countDropped() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropped++
}
