package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
)

// localOnly keeps web pages away from a node that has no token. A page can reach
// loopback from its own origin, or by pointing its own host name there.
func localOnly() echo.MiddlewareFunc {
	origins := http.NewCrossOriginProtection()
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			r := c.Request()
			if onLoopback(r) && !loopbackHost(r.Host) {
				return job.ErrForbidden.Problem("", "a node without a token answers only to localhost and loopback addresses, not to the host %.64q", r.Host)
			}
			// The check lets every GET through, and reads need guarding too.
			if origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header, URL: r.URL}) != nil {
				return job.ErrForbidden.Problem("", "a node without a token refuses browser requests from other origins")
			}
			return next(c)
		}
	}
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
