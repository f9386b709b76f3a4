package chaos

import (
	"context"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"

	"github.com/ninesharp/ninesharp/internal/faultproxy"
)

const (
	loopback = "127.0.0.1"
	// Ports come from below the kernel's ephemeral range, so that no outgoing connection takes one while its server is dead.
	minPort, maxPort = 12000, 32000
)

// host is this machine: it hands out ports, and owns every process and proxy of a run.
type host struct {
	dir string
	// abort ends the run with a cause.
	abort context.CancelCauseFunc

	lastPort  int
	processes []*process
	proxies   []*proxy
	watchers  sync.WaitGroup // one for each running process
}

// proxy stands in front of a server, so that a fault can cut or delay the connections to it.
type proxy struct {
	*faultproxy.Proxy
	port string
}

// newProxy returns a proxy to the server on a port. It is started with the deployment.
func (h *host) newProxy(serverPort string) *proxy {
	port := h.freePort()
	p := &proxy{Proxy: faultproxy.New(address(port), address(serverPort)), port: port}
	h.proxies = append(h.proxies, p)
	return p
}

// freePort counts up from a random port. If none is free, the server that is given the result fails to start.
func (h *host) freePort() string {
	if h.lastPort == 0 {
		const room = 1000
		h.lastPort = minPort + rand.N(maxPort-minPort-room)
	}
	for {
		h.lastPort++
		port := strconv.Itoa(h.lastPort)
		if h.lastPort >= maxPort || isFree(port) {
			return port
		}
	}
}

func isFree(port string) bool {
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return false
	}
	listener.Close()
	return true
}

func (h *host) close() {
	for _, p := range h.processes {
		p.kill()
	}
	for _, p := range h.proxies {
		p.Stop()
	}
	h.watchers.Wait()
}

func address(port string) string { return net.JoinHostPort(loopback, port) }

// addresses returns each proxy's address, after a prefix such as "http://".
func addresses(prefix string, proxies []*proxy) []string {
	list := make([]string, len(proxies))
	for i, p := range proxies {
		list[i] = prefix + address(p.port)
	}
	return list
}
