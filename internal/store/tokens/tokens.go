// Package tokens keeps the hashes of the API's tokens, in the first shard.
package tokens

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
)

// pageSize is the most tokens that one script reads or deletes.
const pageSize = 500

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Service works on one store.
type Service struct{ store *store.Store }

// New returns the service of a store.
func New(s *store.Store) Service { return Service{s} }

// Token is a token as it is kept, which is without its secret.
type Token struct {
	job.Token
	// Hash is the SHA-256 of the secret, in lower-case hexadecimal.
	Hash string `json:"hash"`
}

// Check says what is wrong with a token, if anything.
func (t Token) Check() error {
	if err := job.CheckName(t.Name); err != nil {
		return job.ErrInvalid.Problem("name", "%v", err)
	}
	if err := job.CheckName(t.Tenant); err != nil && t.Tenant != "" {
		return job.ErrInvalid.Problem("tenant", "%v", err)
	}
	switch {
	case !slices.Contains([]job.Role{job.RoleProducer, job.RoleWorker, job.RoleViewer, job.RoleAdmin}, t.Role):
		return job.ErrInvalid.Problem("role", "expected producer, worker, viewer or admin, got %.32q", t.Role)
	case t.Tenant != "" && t.Role != job.RoleProducer:
		return job.ErrInvalid.Problem("tenant", "only a producer can be bound to a tenant; the role %s covers them all", t.Role)
	case !digestPattern.MatchString(t.Hash):
		return job.ErrInvalid.Problem("hash", "expected 64 lower-case hexadecimal digits")
	}
	return nil
}

// Put stores a token, created now unless it says otherwise, and returns it as stored.
// A repeat changes nothing. If the name has a token with another hash, the error is job.ErrKeyConflict.
func (s Service) Put(ctx context.Context, t Token) (Token, error) {
	if err := t.Check(); err != nil {
		return Token{}, err
	}
	var created string
	if !t.CreatedAt.IsZero() {
		created = strconv.FormatInt(t.CreatedAt.UnixMilli(), 10)
	}
	row, err := s.store.Shards()[0].RunConfirmed(ctx, "admin/put_token", store.NewToken(), t.Name, t.Hash+codec.Separator+string(t.Role)+codec.Separator+t.Tenant, created)
	if err != nil {
		return Token{}, err
	}
	if stored := decodeToken(t.Name, row.Text()); stored.Hash == t.Hash {
		return stored, nil
	}
	return Token{}, job.ErrKeyConflict.Problem("name", "there is already a token called %q; revoke it, or choose another name", t.Name)
}

// List returns every token, by name.
func (s Service) List(ctx context.Context) ([]Token, error) {
	delta, err := s.Since(ctx, Cursor{})
	slices.SortFunc(delta.Tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	return delta.Tokens, err
}

// Cursor is how far a reader has got. The zero value is the start.
type Cursor struct {
	epoch  string
	number int64
}

// Delta is what has happened to the tokens since a cursor.
type Delta struct {
	// Tokens are the new ones or, if Whole is set, all that there are.
	Tokens []Token
	Whole  bool
	Cursor Cursor
}

// Since costs one small script when nothing has changed.
func (s Service) Since(ctx context.Context, cursor Cursor) (Delta, error) {
	delta := Delta{Whole: cursor.number == 0, Cursor: cursor}
	for {
		page, err := s.store.Shards()[0].Run(ctx, "admin/list_tokens", delta.Cursor.number, pageSize)
		if err != nil {
			return Delta{}, err
		}
		epoch := page.At(0).Text()
		if delta.Cursor.number == 0 {
			delta.Cursor.epoch = epoch
		} else if epoch != delta.Cursor.epoch && !delta.Whole {
			delta = Delta{Whole: true}
			continue
		} // A whole reading goes on under its old epoch, so that it ends, and the next one starts afresh.
		for i := 1; i < page.Len(); i++ {
			delta.Cursor.number = page.At(i).At(0).Int()
			delta.Tokens = append(delta.Tokens, decodeToken(page.At(i).At(1).Text(), page.At(i).At(2).Text()))
		}
		if page.Len() <= pageSize {
			return delta, nil
		}
	}
}

// Revoke deletes the tokens that match, and returns how many did.
func (s Service) Revoke(ctx context.Context, match func(job.Token) bool) (int, error) {
	tokens, err := s.List(ctx)
	if err != nil {
		return 0, err
	}
	tokens = slices.DeleteFunc(tokens, func(t Token) bool { return !match(t.Token) })
	// It runs even with none, so that replicas confirm an earlier try that they had not.
	for rest := tokens; ; {
		part := rest[:min(len(rest), pageSize)]
		args := []any{store.NewToken(), len(part)}
		for _, t := range part {
			args = append(args, t.Name, t.Hash)
		}
		if _, err := s.store.Shards()[0].RunConfirmed(ctx, "admin/revoke_tokens", args...); err != nil {
			return 0, err
		}
		if rest = rest[len(part):]; len(rest) == 0 {
			return len(tokens), nil
		}
	}
}

func decodeToken(name, row string) Token {
	var fields [4]string
	copy(fields[:], strings.Split(row, codec.Separator))
	created := job.Time{Time: codec.Reply{Value: fields[3]}.Time()}
	return Token{Hash: fields[0], Token: job.Token{Name: name, Role: job.Role(fields[1]), Tenant: fields[2], CreatedAt: created}}
}
