// Package protocol is what nodes and workers agree on over NATS: the names of streams and
// subjects, and the messages. docs/protocol.md describes the same for other languages.
package protocol

import (
	"fmt"
	"regexp"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// DefaultNamespace starts every name unless a deployment has its own.
const DefaultNamespace = "ninesharp"

// TicketLifetime is how long a ticket is out before the store takes it back.
const TicketLifetime = 3 * time.Second

// Priorities lists the priorities, each of which has a stream.
func Priorities() []job.Priority { return []job.Priority{job.High, job.Normal, job.Low} }

// Namespace keeps one deployment's streams and subjects apart from another's.
type Namespace string

var namespacePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Check says what is wrong with a namespace, if anything.
func (n Namespace) Check() error {
	if !namespacePattern.MatchString(string(n)) {
		return fmt.Errorf("namespace %q: expected 1 to 64 letters, digits, _ or -", string(n))
	}
	return nil
}

// Sync is the subject of sync requests.
func (n Namespace) Sync() string { return string(n) + ".v1.sync" }

// Renew is the subject of renew requests.
func (n Namespace) Renew() string { return string(n) + ".v1.renew" }

// Save is the subject of save requests.
func (n Namespace) Save() string { return string(n) + ".v1.save" }

// Stream is the name of a priority's stream.
func (n Namespace) Stream(p job.Priority) string { return string(n) + "-" + string(p) }

func (n Namespace) tickets(p job.Priority) string { return string(n) + ".tickets." + string(p) + "." }

// StreamSubjects matches all the tickets of a priority.
func (n Namespace) StreamSubjects(p job.Priority) string { return n.tickets(p) + ">" }

// QueueSubjects matches a queue's tickets of a priority.
func (n Namespace) QueueSubjects(p job.Priority, queue string) string {
	return n.tickets(p) + token(queue) + ".*"
}

// LaneSubject is where one lane's tickets are published.
func (n Namespace) LaneSubject(p job.Priority, queue, tenant string) string {
	return n.tickets(p) + token(queue) + "." + token(tenant)
}

// Consumer is the name of a queue's consumer, in each stream.
func Consumer(queue string) string { return token(queue) }

// Pull is the subject of requests for a queue's tickets of a priority.
func (n Namespace) Pull(p job.Priority, queue string) string {
	return "$JS.API.CONSUMER.MSG.NEXT." + n.Stream(p) + "." + Consumer(queue)
}

// token encodes a name with no character that NATS gives a meaning to, and no two names alike.
func token(name string) string {
	b := make([]byte, 0, len(name))
	for i := range len(name) {
		if c := name[i]; c == '-' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			b = append(b, c)
		} else {
			b = fmt.Appendf(b, "_%02x", c)
		}
	}
	return string(b)
}
