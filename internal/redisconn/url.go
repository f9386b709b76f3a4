package redisconn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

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
	// options are for the servers that hold data, and seedOptions for those that say where it is.
	options, seedOptions redis.Options
}

// parseTarget's errors quote no password.
func parseTarget(address string, certificates *tls.Config) (*target, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(address), "://")
	scheme, topology, _ := strings.Cut(strings.ToLower(scheme), "+")
	scheme = strings.Replace(scheme, "valkey", "redis", 1)
	t := &target{topology: cmp.Or(topology, single)}
	if err := t.parse(scheme, rest); err != nil {
		return nil, fmt.Errorf("expected a Redis URL such as %s: %w", exampleURL(topology), err)
	}
	fromURL := t.options.TLSConfig
	if fromURL == nil && certificates != nil {
		return nil, errors.New("there are certificates for Redis, but its URL does not ask for TLS: start it with rediss")
	}
	if fromURL != nil {
		config := cmp.Or(certificates, &tls.Config{}).Clone() // with no server name, each server's own is checked
		config.InsecureSkipVerify = config.InsecureSkipVerify || fromURL.InsecureSkipVerify
		t.options.TLSConfig = config
		t.seedOptions.TLSConfig = config
	}
	return t, nil
}

func exampleURL(topology string) string {
	switch topology {
	case sentinel:
		return "redis+sentinel://HOST:26379,HOST:26379/MASTER"
	case cluster:
		return "redis+cluster://HOST:6379,HOST:6379"
	}
	return "redis://127.0.0.1:6379"
}

// parse takes out what go-redis's parser does not know, which is several hosts and Sentinel's settings, and leaves it the rest.
func (t *target) parse(scheme, rest string) error {
	overTCP := scheme == "redis" || scheme == "rediss"
	overSocket := scheme == "unix" && t.topology == single
	knownTopology := t.topology == single || t.topology == sentinel || t.topology == cluster
	if !knownTopology || !overTCP && !overSocket {
		return errors.New("it must start with redis://, redis+sentinel://, redis+cluster://, one of those with rediss for TLS, or unix://")
	}

	hostsEnd := strings.IndexAny(rest+"/", "/?#")
	hostsStart := strings.LastIndex(rest[:hostsEnd], "@") + 1
	credentials, hosts, path := rest[:hostsStart], rest[hostsStart:hostsEnd], rest[hostsEnd:]
	u, err := url.Parse(scheme + "://" + credentials + "host" + path)
	if err != nil || overTCP && strings.ContainsAny(path, "@#") { // the parser's words may quote a password
		return errors.New("it does not parse; percent-encode any password")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return errors.New("its query does not parse; percent-encode any password")
	}
	if t.topology == sentinel {
		if err := t.takeSentinelSettings(u, query); err != nil {
			return err
		}
	}

	options, err := redis.ParseURL(u.String())
	if err != nil && strings.Contains(err.Error(), "unexpected option") { // it may be the rest of a password
		return errors.New("its query has an unknown option; only Sentinel takes sentinel_username and sentinel_password; percent-encode any password")
	}
	if err != nil {
		return err
	}
	t.options = *options
	if t.topology == cluster {
		if options.DB != 0 {
			return errors.New("a cluster has only database 0; use --namespace to keep deployments apart")
		}
		t.seedOptions = *options
	}
	if overSocket {
		t.addresses = []string{options.Addr}
		return nil
	}
	return t.parseHosts(hosts)
}

// takeSentinelSettings removes the primary's name and the sentinels' credentials from a URL.
func (t *target) takeSentinelSettings(u *url.URL, query url.Values) error {
	t.master, u.Path, _ = strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	if t.master == "" {
		return errors.New("it lacks the name that the sentinels know the primary by")
	}
	t.seedOptions = redis.Options{Username: query.Get("sentinel_username"), Password: query.Get("sentinel_password")}
	query.Del("sentinel_username")
	query.Del("sentinel_password")
	u.RawQuery = query.Encode()
	return nil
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
