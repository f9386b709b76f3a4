package chaos

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// link is a path to a server that a fault can cut or slow.
type link struct {
	port              string
	proxy             *toxiproxy.Proxy
	requests, replies valve
}

// link returns a path to the server on a port. It carries nothing until it is opened.
func (s *site) link(to string) *link {
	l := &link{port: s.port()}
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l.proxy = toxiproxy.NewProxy(server, l.port, address(l.port), address(to))
	s.links = append(s.links, l)
	return l
}

func (l *link) open() error {
	for stream, v := range map[string]*valve{"upstream": &l.requests, "downstream": &l.replies} {
		toxic, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":"latency","stream":%q}`, stream)))
		if err != nil {
			return err
		}
		toxic.Toxic = v
	}
	return l.proxy.Start()
}

func (l *link) close() {
	l.proxy.Stop()
	l.delay(0, 0)
}

func (l *link) delay(requests, replies time.Duration) {
	l.requests.delay.Store(int64(requests))
	l.replies.delay.Store(int64(replies))
}

// valve is a latency toxic that stays in place. Adding or removing one of
// toxiproxy's own waits for every connection, and a frozen peer's never yields.
type valve struct{ delay atomic.Int64 }

// Pipe implements toxics.Toxic. What it holds when the delay is lifted arrives at once, as after a partition.
func (v *valve) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	for chunk := range stub.Input {
		for time.Since(chunk.Timestamp) < time.Duration(v.delay.Load()) {
			time.Sleep(5 * time.Millisecond)
		}
		stub.Output <- chunk
	}
}

// addresses joins those of some links with commas, each after a prefix.
func addresses(prefix string, links []*link) string {
	list := make([]string, len(links))
	for i, l := range links {
		list[i] = prefix + address(l.port)
	}
	return strings.Join(list, ",")
}
