package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// The ways in which Redis is deployed.
const (
	single   = "single"
	sentinel = "sentinel"
	cluster  = "cluster"
)

// A target is what a Redis URL says.
type target struct {
	topology string
	// addresses are of the one server, the sentinels, or some of a cluster's servers.
	addresses []string
	master    string
	// options are for the servers that hold data, and guideOptions for those that say where it is.
	options, guideOptions redis.Options
}

// parseTarget's errors quote no password.
func parseTarget(address string, certificates *tls.Config) (*target, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	scheme, topology, _ := strings.Cut(strings.ToLower(scheme), "+")
	t := &target{topology: cmp.Or(topology, single)}
	if err := t.parse(scheme, rest); err != nil {
		example := map[string]string{
			sentinel: "redis+sentinel://HOST:26379,HOST:26379/MASTER",
			cluster:  "redis+cluster://HOST:6379,HOST:6379",
		}[topology]
		return nil, fmt.Errorf("expected a Redis URL such as %s: %w", cmp.Or(example, "redis://127.0.0.1:6379"), err)
	}
	if certificates != nil && t.options.TLSConfig == nil {
		return nil, errors.New("there are certificates for Redis, but its URL does not ask for TLS: start it with rediss")
	}
	if fromURL := t.options.TLSConfig; fromURL != nil {
		config := cmp.Or(certificates, &tls.Config{}).Clone() // with no server name, each server's own is checked
		config.InsecureSkipVerify = config.InsecureSkipVerify || fromURL.InsecureSkipVerify
		t.options.TLSConfig, t.guideOptions.TLSConfig = config, config
	}
	return t, nil
}

// parse takes out what go-redis's parser does not know, and leaves it the rest.
func (t *target) parse(scheme, rest string) error {
	overTCP := scheme == "redis" || scheme == "rediss"
	if t.topology == single && !overTCP && scheme != "unix" || t.topology != single && (!overTCP || t.topology != sentinel && t.topology != cluster) {
		return errors.New("it must start with redis://, redis+sentinel://, redis+cluster://, one of those with rediss for TLS, or unix://")
	}
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	hosts := rest[start:end]
	u, err := url.Parse(scheme + "://" + rest[:start] + "host" + rest[end:])
	if err != nil || overTCP && strings.ContainsAny(rest[end:], "@#") { // the parser's words may quote a password
		return errors.New("it does not parse; percent-encode any password")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return errors.New("its query does not parse; percent-encode any password")
	}
	guide := redis.Options{Username: query.Get("sentinel_username"), Password: query.Get("sentinel_password")}
	if t.topology == sentinel {
		if t.master, u.Path, _ = strings.Cut(strings.TrimPrefix(u.Path, "/"), "/"); t.master == "" {
			return errors.New("it lacks the name that the sentinels know the primary by")
		}
		query.Del("sentinel_username")
		query.Del("sentinel_password")
		u.RawQuery = query.Encode()
	}
	options, err := redis.ParseURL(u.String())
	if err != nil && strings.Contains(err.Error(), "unexpected option") { // it may be the rest of a password
		return errors.New("its query has an unknown option; only Sentinel takes sentinel_username and sentinel_password; percent-encode any password")
	} else if err != nil {
		return err
	}
	if t.topology == cluster && options.DB != 0 {
		return errors.New("a cluster has only database 0; use --namespace to keep deployments apart")
	}
	if t.topology == cluster {
		guide = *options
	}
	t.options, t.guideOptions = *options, guide
	if !overTCP {
		t.addresses = []string{options.Addr}
		return nil
	}
	return t.parseHosts(hosts)
}

func (t *target) parseHosts(hosts string) error {
	usualPort := "6379"
	if t.topology == sentinel {
		usualPort = "26379"
	}
	for host := range strings.SplitSeq(hosts, ",") {
		u, err := url.Parse("//" + strings.TrimSpace(host))
		if err != nil || t.topology != single && u.Hostname() == "" {
			return errors.New("a server is not given as HOST:PORT")
		}
		port := cmp.Or(u.Port(), usualPort)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return errors.New("a port is above 65535")
		}
		t.addresses = append(t.addresses, net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), port))
	}
	if t.topology == single && len(t.addresses) > 1 {
		return errors.New("several servers need redis+sentinel:// or redis+cluster://")
	}
	return nil
}

// go-redis has one logger for the process, which writes every failed dial to standard error.
// The same failures come back from calls, where they are reported once.
var silenceClient = sync.OnceFunc(func() { redis.SetLogger(silent{}) })

// connect returns a client of one server. It dials when it is first used.
func connect(options redis.Options, address string) *redis.Client {
	silenceClient()
	options.Addr = address
	options.Protocol = 2
	options.DisableIdentity = true
	options.ContextTimeoutEnabled = true
	options.MaxRetries = -1 // Shard.run repeats a call, within its own deadline
	options.DialerRetries = 1
	options.DialTimeout = time.Second
	options.ReadTimeout = tryTimeout
	return redis.NewClient(&options)
}

type silent struct{}

func (silent) Printf(context.Context, string, ...any) {}
