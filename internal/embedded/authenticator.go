package embedded

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
)

const revocationCheckEvery = 250 * time.Millisecond

// Admit decides on a client by its token and its connection's name. After job.ErrUnavailable
// the client may try again; any other error refuses it.
type Admit func(token, name string) (Access, error)

// Access is what a client may do, and until when.
type Access struct {
	Publish, Subscribe []string // patterns of subjects; nil allows all
	Revoked            <-chan struct{}
}

// authenticator lets clients into a NATS server, and disconnects them when their access is revoked.
type authenticator struct {
	admit  Admit
	server *server.Server // set before the server starts

	mu      sync.Mutex
	revoked map[uint64]<-chan struct{} // by the id of each connection that was let in
}

// Check is called by the server for each new connection.
func (a *authenticator) Check(c server.ClientAuthentication) bool {
	access, err := a.admit(c.GetOpts().Token, c.GetOpts().Name)
	if errors.Is(err, job.ErrUnavailable) {
		// A client that is disconnected tries again, but one that is refused gives up for good.
		_ = a.server.DisconnectClientByID(c.GetID())
	}
	// Even a refused client gets a fixed user name. The server logs that name, and a careless client puts its token there.
	c.RegisterUser(&server.User{Username: "bearer", Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: access.Publish},
		Subscribe: &server.SubjectPermission{Allow: access.Subscribe},
	}})
	if err != nil {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.revoked[c.GetID()] = access.Revoked
	return true
}

// Run is the revocation loop. It returns when ctx ends.
func (a *authenticator) Run(ctx context.Context) {
	for retry.Sleep(ctx, revocationCheckEvery) == nil {
		a.disconnectRevoked()
	}
}

// disconnectRevoked also forgets the clients that have left, of which the server gives no notice.
func (a *authenticator) disconnectRevoked() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, revoked := range a.revoked {
		select {
		case <-revoked:
			_ = a.server.DisconnectClientByID(id) // fails only if it has left
			delete(a.revoked, id)
		default:
			if a.server.GetClient(id) == nil {
				delete(a.revoked, id)
			}
		}
	}
}
