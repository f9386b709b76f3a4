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

// Inbox starts the only subjects that a node's own server lets a worker subscribe to. Replies carry
// payloads, so it depends on the connection's name too, which keeps the holders of one token apart.
func Inbox(token, name string) string {
	sum := sha256.Sum256([]byte(token + " " + name))
	return nats.InboxPrefix + hex.EncodeToString(sum[:16])
}

// AdoptInbox moves the replies of a connection that bears a node's token to its Inbox. It leaves any
// other alone, and one that Connect made has no need of it.
func AdoptInbox(o *nats.Options) {
	if token := nodeToken(o); token != "" && o.InboxPrefix == "" {
		o.InboxPrefix = Inbox(token, o.Name)
	}
}

func privateInbox(o *nats.Options) error {
	if nodeToken(o) != "" {
		o.Name = strings.TrimSpace(o.Name + " " + rand.Text())
		AdoptInbox(o)
	}
	return nil
}

// nodeToken returns the token that the client will send, if a node made it. One in a URL comes first.
func nodeToken(o *nats.Options) string {
	token := o.Token
	for _, address := range append([]string{o.Url}, o.Servers...) {
		if !strings.Contains(address, "://") {
			address = "nats://" + address
		}
		if u, err := url.Parse(address); err == nil && u.User != nil {
			token = u.User.Username()
		}
	}
	if !strings.HasPrefix(token, TokenPrefix) {
		return ""
	}
	return token
}
