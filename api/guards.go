package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

// pagesPath starts the path of every page of the dashboard but its first.
const pagesPath = "/ui/"

// guard keeps web pages away from a node that has no token. A page can reach
// loopback from its own origin, or by pointing its own host name there.
func (s *server) guard(r *http.Request, who audience) error {
	if onLoopback(r) && !loopbackHost(r.Host) {
		return job.ErrForbidden.Problem("", "a node without a token answers only to localhost and loopback addresses, not to the host %.64q", r.Host)
	}
	if who.has(linkable) && followsLink(r) {
		return nil
	}
	// The check lets every GET through, and reads need guarding too.
	if s.origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header, URL: r.URL}) != nil {
		return job.ErrForbidden.Problem("", "a node without a token refuses browser requests from other origins")
	}
	return nil
}

// followsLink reports whether the reply will fill a window, where the site that sent it there cannot read it.
func followsLink(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

func onLoopback(r *http.Request) bool {
	local, known := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return !known || local.IP.IsLoopback()
}

func loopbackHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback()
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || hostPort == "" // browsers always send one
}
