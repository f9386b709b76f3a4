package embedded

import (
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/ninesharp/ninesharp/api/job"
)

const patrolEvery = 250 * time.Millisecond

// Admit judges a client by its token and its connection's name. After job.ErrUnavailable
// the client may try again; any other error refuses it.
type Admit func(token, name string) (Pass, error)

// Pass is what a client may do, and until when.
type Pass struct {
	Publish, Subscribe []string // patterns of subjects; nil allows all
	Revoked            <-chan struct{}
}

// gate lets clients into a NATS server, and puts them out when their passes are revoked.
type gate struct {
	admit   Admit
	server  *server.Server
	closed  chan struct{}
	closing sync.Once
	running sync.WaitGroup

	mu     sync.Mutex
	passes map[uint64]<-chan struct{} // by connection
}

// Check is called by the server for each new connection.
func (g *gate) Check(c server.ClientAuthentication) bool {
	pass, err := g.admit(c.GetOpts().Token, c.GetOpts().Name)
	if errors.Is(err, job.ErrUnavailable) {
		_ = g.server.DisconnectClientByID(c.GetID()) // a client that is refused would give up for good
	}
	// The server logs the user's name, which is where a careless client puts its token.
	c.RegisterUser(&server.User{Username: "bearer", Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: pass.Publish},
		Subscribe: &server.SubjectPermission{Allow: pass.Subscribe},
	}})
	if err != nil {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.passes[c.GetID()] = pass.Revoked
	return true
}

func (g *gate) open(s *server.Server) {
	g.server, g.closed = s, make(chan struct{})
	g.running.Go(func() {
		for tick := time.Tick(patrolEvery); ; {
			select {
			case <-tick:
				g.patrol()
			case <-g.closed:
				return
			}
		}
	})
}

// patrol also forgets the clients that have left, of which the server gives no notice.
func (g *gate) patrol() {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.passes, func(id uint64, revoked <-chan struct{}) bool {
		select {
		case <-revoked:
			_ = g.server.DisconnectClientByID(id) // fails only if it has left
			return true
		default:
			return g.server.GetClient(id) == nil
		}
	})
}

func (g *gate) close() {
	g.closing.Do(func() { close(g.closed) })
	g.running.Wait()
}
