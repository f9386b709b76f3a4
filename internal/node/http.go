package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
)

const (
	headerTimeout = 10 * time.Second
	// requestTimeout is for reading and for writing. Both must exceed the longest poll of 60 s,
	// because the end of ReadTimeout also cancels a request's context.
	requestTimeout  = 2 * time.Minute
	idleTimeout     = 2 * time.Minute
	maxHeaderBytes  = 64 << 10
	shutdownTimeout = 10 * time.Second
)

func (n *Node) listen() (net.Listener, error) {
	address, err := n.cfg.bindAddress("--listen", n.cfg.Listen)
	if err != nil {
		return nil, err
	}
	n.tls, err = n.cfg.TLS.serverConfig(n.cfg.Logger)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, explainListenError("--listen", address, err)
	}
	n.URL = "http://"
	if n.tls != nil {
		n.URL = "https://"
	}
	n.URL += n.localAddress("--listen", listener.Addr().String())
	return listener, nil
}

// localAddress returns how this machine reaches a bound address. If other machines can too, it adds the flag to Exposed.
func (n *Node) localAddress(flag, bound string) string {
	address, _ := netip.ParseAddrPort(bound)
	if !address.Addr().IsLoopback() {
		n.Exposed = append(n.Exposed, flag)
	}
	if address.Addr().IsUnspecified() {
		return fmt.Sprint("127.0.0.1:", address.Port())
	}
	return bound
}

// Client returns a client of this node, with the admin's token unless an option gives another.
// All such clients share their connections, so one is cheap and need not be closed.
func (n *Node) Client(opts ...client.Option) (*client.Client, error) {
	return client.New(n.URL, append([]client.Option{client.Token(n.cfg.AdminToken), client.HTTPClient(n.selfClient)}, opts...)...)
}

// newSelfClient returns the HTTP client by which a node calls itself.
func (n *Node) newSelfClient() *http.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: idleTimeout / 2}
	if n.tls != nil {
		transport.TLSClientConfig = pinCertificate(n.tls)
	}
	return &http.Client{Transport: transport}
}

func explainListenError(flag, address string, err error) error {
	const inUseOnWindows = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, inUseOnWindows) {
		return fmt.Errorf("%s is already in use; stop the program that listens there, or choose another port with %s", address, flag)
	}
	return err
}

// serveHTTP answers until ctx ends, then ends the long polls and lets the other requests finish.
func (n *Node) serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         n.tls.Clone(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(n.cfg.Logger.Handler(), slog.LevelDebug), // failed handshakes, which anyone can cause
	}
	defer server.Close()
	served := make(chan error, 1)
	go func() {
		if n.tls != nil {
			served <- server.ServeTLS(listener, "", "")
		} else {
			served <- server.Serve(listener)
		}
	}()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}

	close(n.stopping)
	n.selfClient.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		n.cfg.Logger.Warn("cutting off requests that did not finish", "after", shutdownTimeout)
	}
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
