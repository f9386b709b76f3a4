package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/protocol"
)

const maxShards = 32

// Config says where a node listens and which servers it uses. Its errors name the flags of ninesharp serve.
type Config struct {
	Listen     string // host:port; port 0 picks a free one
	AdminToken string // if empty, nobody needs a token and the node keeps to loopback
	Insecure   bool   // listen anywhere even so
	TLS        TLSFiles

	Redis    string // a URL; if empty, the node runs its own with Data and Fsync
	Data     string
	Fsync    string
	RedisTLS TLSFiles
	Replicas *int // how many must confirm a change; nil makes a majority

	NATS       string // a URL; if empty, the node runs its own on NATSListen
	NATSCreds  string
	NATSTLS    TLSFiles
	NATSListen string // as Listen

	Namespace string        // the default if empty
	Retention time.Duration // 0 is the default
	Shards    int           // 0 is the number recorded in Redis, or the default
	AlertURL  string        // a webhook; if empty, the node sends no alerts
	Logger    *slog.Logger
}

// Validate reports what is wrong with the configuration itself, and touches nothing.
func (c Config) Validate() error {
	if err := c.checkAccess(); err != nil {
		return err
	}
	if err := protocol.Namespace(cmp.Or(c.Namespace, protocol.DefaultNamespace)).Check(); err != nil {
		return err
	}
	if c.Shards < 0 || c.Shards > maxShards {
		return fmt.Errorf("--shards: expected 1 to %d, got %d", maxShards, c.Shards)
	}
	if c.Redis == "" && c.Data == "" {
		return errors.New("--data: expected a directory, got nothing")
	}
	if c.Fsync != "" && c.Fsync != embedded.FsyncAlways && c.Fsync != embedded.FsyncEverySec {
		return fmt.Errorf("--fsync: expected %s or %s, got %q", embedded.FsyncAlways, embedded.FsyncEverySec, c.Fsync)
	}
	if err := cmp.Or(c.checkRedis(), c.checkAlertURL()); err != nil {
		return err
	}
	if c.NATS != "" {
		return c.givenNATS().Validate()
	}
	if c.NATSCreds != "" || c.NATSTLS != (TLSFiles{}) {
		return errors.New("--nats-creds, --nats-ca, --nats-cert and --nats-key are for the server given by --nats; " +
			"the built-in one goes by --admin-token and --tls-cert")
	}
	_, err := c.bindable("--nats-listen", c.NATSListen)
	return err
}

func (c Config) givenNATS() NATSServer {
	return NATSServer{URL: c.NATS, Creds: c.NATSCreds, TLS: c.NATSTLS}
}

func (c Config) checkAccess() error {
	if strings.ContainsFunc(c.AdminToken, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("--admin-token: expected ASCII letters, digits and punctuation, with no spaces; make one with: openssl rand -hex 16")
	}
	if _, err := c.bindable("--listen", c.Listen); err != nil {
		return err
	}
	return c.TLS.checkPair("--tls")
}

func (c Config) checkRedis() error {
	switch {
	case c.Replicas != nil && *c.Replicas < 0:
		return fmt.Errorf("--replicas: expected 0 or more, got %d", *c.Replicas)
	case c.Redis == "" && c.Replicas != nil && *c.Replicas > 0:
		return errors.New("--replicas is for the servers given by --redis; the built-in one has no replicas")
	case c.Redis != "" && !wellFormed(c.Redis):
		return malformedURL("--redis", "redis://HOST:6379")
	case c.RedisTLS != TLSFiles{} && !strings.HasPrefix(strings.ToLower(c.Redis), "rediss"):
		return errors.New("--redis-ca, --redis-cert and --redis-key need a --redis URL that starts with rediss, which turns TLS on")
	}
	return c.RedisTLS.checkPair("--redis")
}

// bindable returns the address to bind. A name other than localhost never counts as loopback,
// so that no hosts file can expose the node.
func (c Config) bindable(flag, listen string) (string, error) {
	host, digits, splitErr := net.SplitHostPort(strings.TrimSpace(listen))
	port, portErr := strconv.ParseUint(digits, 10, 16)
	if splitErr != nil || portErr != nil {
		return "", fmt.Errorf("%s: expected HOST:PORT, with a port up to 65535, such as 127.0.0.1:8900; got %q", flag, listen)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && c.AdminToken == "" && !c.Insecure {
		return "", fmt.Errorf("%s: %q is not a loopback address, and whoever can reach a node without a token can read and run its jobs; "+
			"set --admin-token, use 127.0.0.1:%d, or add --insecure", flag, listen, port)
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

// wellFormed takes a list of hosts, as in the URL of sentinels or a cluster.
func wellFormed(address string) bool {
	_, rest, found := strings.Cut(address, "://")
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	for host := range strings.SplitSeq(rest[start:end], ",") {
		if _, err := url.Parse("any://" + rest[:start] + strings.TrimSpace(host) + rest[end:]); err != nil {
			return false
		}
	}
	return found
}

// malformedURL leaves out the parser's own words, which quote parts of the URL and so of its password.
func malformedURL(flag, example string) error {
	return fmt.Errorf("%s: expected a URL such as %s, with any punctuation in its password percent-encoded", flag, example)
}

// redact drops the credentials and the query from a URL. It does not parse, because a URL with
// a badly escaped password must be made safe too.
func redact(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if found {
		scheme += "://"
	} else {
		scheme, rest = "", address
	}
	start := strings.LastIndex(rest, "@") + 1
	end := strings.Index(rest+"?", "?")
	if end < start {
		return scheme + "..."
	}
	return scheme + rest[start:end]
}
