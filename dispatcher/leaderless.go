package dispatcher

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	// stallLimit is longer than an election, which NATS holds 4 to 9 s after a leader falls silent.
	stallLimit = 10 * time.Second
	// stallGap is how far apart two failures may be and still belong to one stall.
	stallGap = 10 * time.Second
)

// JetStream's codes that its client has no names for.
const (
	codeNoPeers          jetstream.ErrorCode = 10005
	codeNoLeader         jetstream.ErrorCode = 10008
	codeNoResources      jetstream.ErrorCode = 10023
	codeTooManyConsumers jetstream.ErrorCode = 10026
	codeNoMemory         jetstream.ErrorCode = 10028
	codeNoDisk           jetstream.ErrorCode = 10047
	codeNotClustered     jetstream.ErrorCode = 10074
	codeMaxBytesRequired jetstream.ErrorCode = 10113
	codeStreamOffline    jetstream.ErrorCode = 10118
	codeNoLimits         jetstream.ErrorCode = 10120 // for that number of replicas
	codeTooManyPending   jetstream.ErrorCode = 10121
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// unanswered tells a stream with no leader from one that refuses a request, as at its limit of consumers.
func unanswered(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || hasCode(err, codeNoLeader, codeNoResources, codeStreamOffline)
}

// A stall is a period in which every request to a stream went unanswered.
type stall struct{ first, last time.Time }

// leaderless times how long each stream has gone without a leader.
type leaderless struct {
	mu     sync.Mutex
	stalls map[job.Priority]stall
}

// record takes the outcome of a request to a stream, and reports whether it is time to give the stream up.
func (l *leaderless) record(priority job.Priority, err error, now time.Time) (giveUp bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !unanswered(err) {
		delete(l.stalls, priority)
		return false
	}

	current, stalled := l.stalls[priority]
	if !stalled || now.Sub(current.last) > stallGap {
		current.first = now
	}
	current.last = now
	if now.Sub(current.first) > stallLimit {
		delete(l.stalls, priority)
		return true
	}
	if l.stalls == nil {
		l.stalls = map[job.Priority]stall{}
	}
	l.stalls[priority] = current
	return false
}
