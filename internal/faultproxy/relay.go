package faultproxy

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readSize = 64 << 10
	// queueLength is how many reads can be on their way at once, so that a delay does not also limit throughput.
	queueLength = 1024
)

func (p *Proxy) accept(ctx context.Context, listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		p.running.Go(func() {
			server, err := new(net.Dialer).DialContext(ctx, "tcp", p.currentTarget())
			if err != nil {
				client.Close()
				return
			}
			p.relay(ctx, client, server)
		})
	}
}

// relay copies both ways until either end closes or ctx ends. It closes both connections.
func (p *Proxy) relay(ctx context.Context, client, server net.Conn) {
	stop := context.AfterFunc(ctx, func() {
		client.Close()
		server.Close()
	})
	defer stop()

	var dropNextReply atomic.Bool
	allowRequest := func(request []byte) bool {
		if p.takeMatch(request) {
			dropNextReply.Store(true)
		}
		return true
	}
	allowReply := func([]byte) bool {
		if dropNextReply.Load() {
			p.countDropped()
			return false
		}
		return true
	}

	var directions sync.WaitGroup
	directions.Go(func() { forward(ctx, client, server, &p.requestDelay, allowRequest) })
	directions.Go(func() { forward(ctx, server, client, &p.replyDelay, allowReply) })
	directions.Wait()
}

// chunk is the outcome of one read. An error travels like data, so that a close is delayed too.
type chunk struct {
	data []byte
	err  error
	at   time.Time
}

// forward copies one direction, until it fails or allow refuses a chunk. It then closes the destination.
// That ends the opposite direction, which in turn closes the source.
func forward(ctx context.Context, source, destination net.Conn, delay *delay, allow func([]byte) bool) {
	queue := make(chan chunk, queueLength)
	go readChunks(source, queue)

	for c := range queue {
		if delay.wait(ctx, c.at) != nil || c.err != nil || !allow(c.data) {
			break
		}
		if _, err := destination.Write(c.data); err != nil {
			break
		}
	}
	destination.Close()
	for range queue {
		// Discard the rest, until readChunks has returned.
	}
}

func readChunks(source net.Conn, queue chan<- chunk) {
	defer close(queue)
	buffer := make([]byte, readSize)
	for {
		n, err := source.Read(buffer)
		queue <- chunk{data: bytes.Clone(buffer[:n]), err: err, at: time.Now()}
		if err != nil {
			return
		}
	}
}
