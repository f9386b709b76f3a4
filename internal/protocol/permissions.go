package protocol

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strings"

	"github.com/nats-io/nats.go"
)

// TokenPrefix starts every token that a node makes.
const TokenPrefix = "ns_"

// WorkerSubjects matches all that a worker publishes: requests, pulls and acknowledgements.
func (n Namespace) WorkerSubjects() []string {
	subjects := []string{string(n) + ".v1.*", "$JS.ACK.>"}
	for _, p := range Priorities() {
		subjects = append(subjects, "$JS.API.CONSUMER.MSG.NEXT."+n.Stream(p)+".*")
	}
	return subjects
}

// Inbox is the prefix of the only subjects that a node's own server lets a worker subscribe to. It depends on
// the connection's name too, so that workers that share a token cannot read the payloads in each other's replies.
func Inbox(token, name string) string {
	sum := sha256.Sum256([]byte(token + " " + name))
	return nats.InboxPrefix + hex.EncodeToString(sum[:16])
}

// AdoptInbox makes a connection that uses a node's token get its replies in its Inbox. It leaves any
// other connection alone. Connect does this itself.
func AdoptInbox(o *nats.Options) {
	token := nodeToken(o)
	if token != "" && o.InboxPrefix == "" {
		o.InboxPrefix = Inbox(token, o.Name)
	}
}

// privateInbox is a nats.Option. It adds random text to the name, so that nobody can guess the inbox.
func privateInbox(o *nats.Options) error {
	if nodeToken(o) != "" {
		o.Name = strings.TrimSpace(o.Name + " " + rand.Text())
		AdoptInbox(o)
	}
	return nil
}

// nodeToken returns the token that the client will send, if a node made it. A token in a URL overrides the option.
func nodeToken(o *nats.Options) string {
	token := o.Token
	for _, address := range append([]string{o.Url}, o.Servers...) {
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		u, err := url.Parse(address)
		if err == nil && u.User != nil {
			token = u.User.Username()
		}
	}
	if !strings.HasPrefix(token, TokenPrefix) {
		return ""
	}
	return token
}
