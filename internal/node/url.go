package node

import (
	"fmt"
	"net/url"
	"strings"
)

// isWellFormedURL allows a list of hosts, as in the URL of sentinels or a cluster.
func isWellFormedURL(address string) bool {
	_, rest, hasScheme := strings.Cut(address, "://")
	hostsEnd := strings.IndexAny(rest+"/", "/?#")
	hostsStart := strings.LastIndex(rest[:hostsEnd], "@") + 1
	userinfo, hosts, path := rest[:hostsStart], rest[hostsStart:hostsEnd], rest[hostsEnd:]
	for host := range strings.SplitSeq(hosts, ",") {
		if _, err := url.Parse("any://" + userinfo + strings.TrimSpace(host) + path); err != nil {
			return false
		}
	}
	return hasScheme
}

// malformedURL leaves out the parser's error, which may quote the URL's password.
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
	if end < start { // the password holds a "?", or the query an "@"
		return scheme + "..."
	}
	return scheme + rest[start:end]
}
