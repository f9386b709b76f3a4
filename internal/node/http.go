package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/internal/store"
)

const (
	headerTimeout = 10 * time.Second
	// The end of ReadTimeout also cancels a request's context, so both outlast the longest poll of 60 s.
	requestTimeout = 2 * time.Minute
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	shutdownLimit  = 10 * time.Second
)

func (n *Node) listen() (net.Listener, error) {
	address, err := loopback("--listen", n.cfg.Listen)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, explainListen("--listen", address, err)
	}
	n.onClose(func() error {
		listener.Close() // already closed, unless the start failed
		return nil
	})
	n.URL = "http://" + listener.Addr().String()
	return listener, nil
}

func explainListen(flag, address string, err error) error {
	const inUseOnWindows = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, inUseOnWindows) {
		return fmt.Errorf("%s is already in use; stop the program that listens there, or choose another port with %s", address, flag)
	}
	return err
}

// serveHTTP answers until ctx ends, then ends the long polls and lets the other requests finish.
func (n *Node) serveHTTP(ctx context.Context, listener net.Listener, jobs *store.Store) error {
	server := &http.Server{
		Handler:           api.New(api.Config{Store: jobs, Logger: n.cfg.Logger, Stopping: ctx.Done()}),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(n.cfg.Logger.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	select {
	case err := <-served:
		return err
	case <-ctx.Done():
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownLimit)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		n.cfg.Logger.Warn("cutting off requests that did not finish", "after", shutdownLimit)
	}
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
