package store

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

// tokenPage is the most tokens that one script reads or deletes.
const tokenPage = 500

var digestPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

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

// PutToken stores a token, created now unless it says otherwise, and returns it as stored.
// A repeat changes nothing. If the name has a token with another hash, the error is job.ErrKeyConflict.
func (s *Store) PutToken(ctx context.Context, t Token) (Token, error) {
	if err := t.Check(); err != nil {
		return Token{}, err
	}
	var created string
	if !t.CreatedAt.IsZero() {
		created = strconv.FormatInt(t.CreatedAt.UnixMilli(), 10)
	}
	row, err := s.shards[0].run(ctx, "puttoken", newToken(), t.Name, t.Hash+joint+string(t.Role)+joint+t.Tenant, created)
	if err != nil {
		return Token{}, err
	}
	if stored := decodeToken(t.Name, row.text()); stored.Hash == t.Hash {
		return stored, nil
	}
	return Token{}, job.ErrKeyConflict.Problem("name", "there is already a token called %q; revoke it, or choose another name", t.Name)
}

// Tokens returns every token, by name.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	news, err := s.TokensSince(ctx, TokenMark{})
	slices.SortFunc(news.Tokens, func(a, b Token) int { return strings.Compare(a.Name, b.Name) })
	return news.Tokens, err
}

// TokenMark is how far a reader has got. The zero value is the start.
type TokenMark struct {
	epoch  string
	number int64
}

// TokenNews is what has happened to the tokens since a mark.
type TokenNews struct {
	// Tokens are the new ones or, if Whole is set, all that there are.
	Tokens []Token
	Whole  bool
	Mark   TokenMark
}

// TokensSince costs one small script when nothing has changed.
func (s *Store) TokensSince(ctx context.Context, mark TokenMark) (TokenNews, error) {
	news := TokenNews{Whole: mark.number == 0, Mark: mark}
	for {
		page, err := s.shards[0].read(ctx, "tokens", news.Mark.number, tokenPage)
		if err != nil {
			return TokenNews{}, err
		}
		epoch := page.at(0).text()
		if news.Mark.number == 0 {
			news.Mark.epoch = epoch
		} else if epoch != news.Mark.epoch && !news.Whole {
			news = TokenNews{Whole: true}
			continue
		} // A whole reading goes on under its old epoch, so that it ends, and the next one starts afresh.
		for i := 1; i < page.len(); i++ {
			news.Mark.number = page.at(i).at(0).int()
			news.Tokens = append(news.Tokens, decodeToken(page.at(i).at(1).text(), page.at(i).at(2).text()))
		}
		if page.len() <= tokenPage {
			return news, nil
		}
	}
}

// RevokeTokens deletes the tokens that match, and returns how many did.
func (s *Store) RevokeTokens(ctx context.Context, match func(job.Token) bool) (int, error) {
	tokens, err := s.Tokens(ctx)
	if err != nil {
		return 0, err
	}
	tokens = slices.DeleteFunc(tokens, func(t Token) bool { return !match(t.Token) })
	// It runs even with none, so that replicas confirm an earlier try that they had not.
	for rest := tokens; ; {
		part := rest[:min(len(rest), tokenPage)]
		args := []any{newToken(), len(part)}
		for _, t := range part {
			args = append(args, t.Name, t.Hash)
		}
		if _, err := s.shards[0].run(ctx, "revoketokens", args...); err != nil {
			return 0, err
		}
		if rest = rest[len(part):]; len(rest) == 0 {
			return len(tokens), nil
		}
	}
}

func decodeToken(name, row string) Token {
	var fields [4]string
	copy(fields[:], strings.Split(row, joint))
	created := job.Time{Time: reply{fields[3]}.time()}
	return Token{Hash: fields[0], Token: job.Token{Name: name, Role: job.Role(fields[1]), Tenant: fields[2], CreatedAt: created}}
}
