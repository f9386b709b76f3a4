// Package auth says whose a token is. A Keyring caches the store's tokens,
// so that neither a request nor a flood of made-up tokens costs a call to Redis.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/outage"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
)

const (
	prefix      = protocol.TokenPrefix
	secretBytes = 26

	refreshEvery = time.Second
	refreshGap   = 50 * time.Millisecond // the least time between two, however many callers ask
	// trustFor is how old the copy may be. It keeps the promise that a revocation holds within 5 s.
	trustFor       = 4 * time.Second
	refreshTimeout = 4 * time.Second
)

// NewSecret returns a secret of 130 random bits that is safe in a URL, and its hash.
func NewSecret() (secret, hash string) {
	secret = prefix + rand.Text()[:secretBytes]
	return secret, hashOf(secret)
}

// hashOf needs no salt or stretching, since a stored secret is random.
func hashOf(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Principal is whoever has one token.
type Principal struct {
	job.Token
	revoked chan struct{}
}

// Revoked is closed once the token is.
func (b Principal) Revoked() <-chan struct{} { return b.revoked }

// Keyring is safe for concurrent use. It knows only the admin token unless Run is running.
type Keyring struct {
	store     *store.Store
	outage    *outage.Log
	admin     *Principal
	adminHash string
	wanted    chan struct{}
	mark      tokens.Cursor

	mu         sync.RWMutex
	principals map[string]*Principal // by hash
	asOf       time.Time             // when the last reading that succeeded began
	changed    chan struct{}         // closed when asOf moves
}

// NewKeyring returns the keyring of a node with this admin token.
func NewKeyring(st *store.Store, adminToken string, log *slog.Logger) *Keyring {
	return &Keyring{
		store: st, outage: outage.New(log, "read the tokens"),
		admin: &Principal{Token: job.Token{Name: "admin-token", Role: job.RoleAdmin}}, adminHash: hashOf(adminToken),
		wanted: make(chan struct{}, 1), changed: make(chan struct{}),
	}
}

// Check returns the principal of a secret. The error is job.ErrUnauthorized if there is none, or
// job.ErrUnavailable if Redis cannot say; then the principal is returned too, if it was one when Redis last did.
func (k *Keyring) Check(ctx context.Context, secret string) (*Principal, error) {
	hash := hashOf(secret) // comparing hashes takes a time that says nothing of the secret
	if hash == k.adminHash {
		return k.admin, nil
	}
	principal, asOf, _ := k.look(hash)
	if principal != nil && time.Since(asOf) < trustFor {
		return principal, nil
	}
	if len(secret) == len(prefix)+secretBytes && strings.HasPrefix(secret, prefix) { // another node may just have made it
		if err := k.Refresh(ctx); err != nil {
			return principal, err
		}
		if principal, _, _ = k.look(hash); principal != nil {
			return principal, nil
		}
	}
	return nil, job.ErrUnauthorized.Problem("", "the token is unknown or has been revoked")
}

// Known returns the principal of a stored secret as of the last reading, however old that is, or nil.
func (k *Keyring) Known(secret string) *Principal {
	principal, _, _ := k.look(hashOf(secret))
	return principal
}

func (k *Keyring) look(hash string) (*Principal, time.Time, <-chan struct{}) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.principals[hash], k.asOf, k.changed
}

// Refresh returns once the copy holds every change made before the call.
func (k *Keyring) Refresh(ctx context.Context) error {
	called := time.Now()
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	for {
		_, asOf, changed := k.look("")
		if asOf.After(called) {
			return nil
		}
		select {
		case k.wanted <- struct{}{}:
		default:
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return job.ErrUnavailable.Problem("", "the node cannot check the token, because Redis did not answer")
		}
	}
}

// Run keeps the copy fresh until ctx ends.
func (k *Keyring) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		pause := refreshEvery
		if k.outage.Note(ctx, k.read(ctx)) {
			pause = outage.Pause
		}
		gap := time.After(refreshGap)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-k.wanted:
			<-gap
		}
	}
	return nil
}

func (k *Keyring) read(ctx context.Context) error {
	began := time.Now()
	news, err := tokens.New(k.store).Since(ctx, k.mark)
	if err != nil {
		return err
	}
	k.mark = news.Cursor

	k.mu.Lock()
	defer k.mu.Unlock()
	before := k.principals
	if news.Whole {
		k.principals = make(map[string]*Principal, len(news.Tokens))
	}
	for _, t := range news.Tokens {
		if old := before[t.Hash]; old != nil && old.Token == t.Token {
			k.principals[t.Hash] = old
		} else {
			k.principals[t.Hash] = &Principal{Token: t.Token, revoked: make(chan struct{})}
		}
	}
	if news.Whole {
		for hash, old := range before {
			if k.principals[hash] != old {
				close(old.revoked)
			}
		}
	}
	close(k.changed)
	k.asOf, k.changed = began, make(chan struct{})
	return nil
}
