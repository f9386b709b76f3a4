package embedded

import (
	"bufio"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	socketName    = "redis.sock"
	maxSocketPath = 100 // bytes; macOS allows 103 and Linux 107
)

// socket is a path to the Unix socket in Redis's directory.
type socket struct {
	path     string
	shortcut string // a temporary directory, if one was needed
}

// findSocket goes through a symbolic link when the directory's own path is too long for a socket
// address. The socket itself stays in the directory, where the next start can find it.
func findSocket(dir string) (socket, error) {
	if path := filepath.Join(dir, socketName); len(path) <= maxSocketPath {
		return socket{path: path}, nil
	}
	parent := os.TempDir()
	if len(parent) > maxSocketPath/2 || !filepath.IsAbs(parent) {
		parent = "/tmp"
	}
	shortcut, err := os.MkdirTemp(parent, "ninesharp-")
	if err != nil {
		return socket{}, fmt.Errorf("make a short path to Redis's socket: %w", err)
	}
	s := socket{path: filepath.Join(shortcut, redisDir, socketName), shortcut: shortcut}
	if err := os.Symlink(dir, filepath.Dir(s.path)); err != nil {
		s.release()
		return socket{}, fmt.Errorf("make a short path to Redis's socket: %w", err)
	}
	return s, nil
}

func (s socket) url() string { return (&url.URL{Scheme: "unix", Path: s.path}).String() }

func (s socket) release() {
	if s.shortcut != "" {
		os.RemoveAll(s.shortcut) // the link, not what it points to
	}
}

// send returns the first line of the reply, or "" if there is none. It does not use go-redis,
// which would log each failure to connect, and here those are expected.
func (s socket) send(command string) string {
	const timeout = 5 * time.Second
	conn, err := net.DialTimeout("unix", s.path, timeout)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	fmt.Fprint(conn, command, "\r\n")
	reply, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(reply)
}
