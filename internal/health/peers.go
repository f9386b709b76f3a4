package health

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/internal/store"
)

const (
	checkEvery = 1500 * time.Millisecond
	answerWait = 500 * time.Millisecond
	// A difference must last for this many checks, since nodes start, stop and reconnect.
	checksToAlarm = 3

	separateNATS = "another node on this Redis is not on this NATS server or cluster, so many jobs start seconds late: give every node the same --nats"
)

// Peers checks that the nodes on a deployment's NATS subjects are just those on its Redis. Each node
// enters its name in Redis, and answers a roll call on NATS with it.
type Peers struct {
	Monitor *Monitor
	name    string
}

func (p *Peers) subject() string { return protocol.Namespace(p.Monitor.Setup.Namespace).RollCall() }

func (p *Peers) sharedNamespace() string {
	return fmt.Sprintf("a node with another Redis uses the namespace %q on this NATS server, and each would take the other's workers: "+
		"give one deployment another --namespace, or give both the same --redis", p.Monitor.Setup.Namespace)
}

// Join fails if the subjects belong to another deployment. Otherwise the node answers roll calls from now on.
func (p *Peers) Join(ctx context.Context) error {
	p.name = store.NewToken()
	for check := 1; ; check++ {
		answer, err := p.Monitor.NATS.Request(p.subject(), nil, answerWait)
		seen, redisErr := p.Monitor.Store.EnterNode(ctx, p.name)
		if err != nil || redisErr != nil { // it is the first, or cannot tell yet
			break
		}
		if _, isKnown := seen[string(answer.Data)]; isKnown {
			break
		}
		if check == checksToAlarm {
			return errors.New(p.sharedNamespace())
		}
		if err := retry.Sleep(ctx, checkEvery); err != nil { // if Redis has come back empty, the other enters itself again
			return err
		}
	}
	_, err := p.Monitor.NATS.Subscribe(p.subject(), func(call *nats.Msg) {
		_ = call.Respond([]byte(p.name)) // it is asked again
	})
	return err
}

// Run raises an alarm while the two sets of nodes differ, until ctx ends.
func (p *Peers) Run(ctx context.Context) error {
	var strangerChecks int
	absentChecks := map[string]int{}
	var before map[string]int64
	for retry.Sleep(ctx, checkEvery) == nil {
		answered := p.callRoll(ctx)
		seen, err := p.Monitor.Store.EnterNode(ctx, p.name)
		if err != nil || !answered[p.name] { // an outage, which has its own alarm
			continue
		}
		delete(answered, p.name)
		for name, at := range seen {
			switch _, wasKnown := before[name]; {
			case answered[name]:
				delete(absentChecks, name)
			case wasKnown && at != before[name]: // it is alive
				absentChecks[name]++
				if absentChecks[name] >= checksToAlarm {
					p.Monitor.Raise(job.AlarmSeparateNATS, separateNATS)
				}
			}
			delete(answered, name)
		}
		before = seen

		strangerChecks++
		if len(answered) == 0 {
			strangerChecks = 0
		} else if strangerChecks >= checksToAlarm {
			p.Monitor.Raise(job.AlarmSharedNamespace, p.sharedNamespace())
		}
	}
	return nil
}

// callRoll returns the names of the nodes that answer, this one included.
func (p *Peers) callRoll(ctx context.Context) map[string]bool {
	nc := p.Monitor.NATS
	answers, err := nc.SubscribeSync(nc.NewInbox())
	if err != nil {
		return nil
	}
	defer func() { _ = answers.Unsubscribe() }() // fails only if the subscription is over already
	if nc.PublishRequest(p.subject(), answers.Subject, nil) != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	names := map[string]bool{}
	for {
		answer, err := answers.NextMsgWithContext(ctx)
		if err != nil {
			return names
		}
		names[string(answer.Data)] = true
	}
}
