package testbed

import (
	"net/url"
	"testing"

	"github.com/ninesharp/ninesharp/internal/faultproxy"
)

// Link is a fault proxy in front of a server.
type Link struct {
	*faultproxy.Proxy
	// URL is the server's URL, with the proxy's address in place of the server's.
	URL string
}

// Proxy starts a proxy to the server at serverURL, which lasts until the test's cleanup.
func Proxy(t testing.TB, serverURL string) *Link {
	t.Helper()
	address, err := url.Parse(serverURL)
	must(t, err)
	proxy := faultproxy.New(anyLoopbackPort, address.Host)
	must(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	address.Host = proxy.Address()
	return &Link{Proxy: proxy, URL: address.String()}
}

// Cut holds all traffic until Mend, and tells neither end.
func (l *Link) Cut() { l.SetDelay(faultproxy.Stalled, faultproxy.Stalled) }

// Mend lets traffic flow again, starting with what was held.
func (l *Link) Mend() { l.SetDelay(0, 0) }
