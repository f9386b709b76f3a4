package tokens_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func newToken(i int) tokens.Token {
	return tokens.Token{Token: job.Token{Name: fmt.Sprintf("t%04d", i), Role: job.RoleProducer, Tenant: "acme"}, Hash: fmt.Sprintf("%064x", i)}
}

func put(f *storetest.Fixture, token tokens.Token) tokens.Token {
	f.T.Helper()
	stored, err := tokens.New(f.Store).Put(f.Ctx, token)
	f.Must(err)
	return stored
}

func TestTokens_ANameKeepsItsFirstToken(t *testing.T) {
	t.Parallel()
	storetest.EachRedis(t, func(t *testing.T, f *storetest.Fixture) {
		want := newToken(1)
		want.CreatedAt.Time = f.Now
		storetest.Equal(t, "stored", put(f, newToken(1)), want)
		f.Advance(time.Minute)
		storetest.Equal(t, "a repeat", put(f, newToken(1)), want)

		other := newToken(2)
		other.Name = want.Name
		_, err := tokens.New(f.Store).Put(f.Ctx, other)
		storetest.ErrorIs(t, "another token of the same name", err, job.ErrKeyConflict)
	})
}

func TestTokens_AReaderGetsTheNewOnesOrAllAfterADeletion(t *testing.T) {
	t.Parallel()
	f := storetest.New(t, testbed.AnyRedis(t))
	service := tokens.New(f.Store)
	var cursor tokens.Cursor
	wantDelta := func(what string, whole bool, want []tokens.Token) {
		t.Helper()
		delta, err := service.Since(f.Ctx, cursor)
		f.Must(err)
		storetest.DeepEqual(t, what, delta.Tokens, want)
		storetest.Equal(t, what+": is it the whole list", delta.Whole, whole)
		cursor = delta.Cursor
	}

	var all []tokens.Token
	for i := range 510 { // more than one script reads or deletes
		all = append(all, put(f, newToken(i)))
	}
	wantDelta("at first", true, all)
	wantDelta("with no change", false, nil)
	last := put(f, newToken(510))
	wantDelta("after a new one", false, []tokens.Token{last})

	revoked, err := service.Revoke(f.Ctx, func(token job.Token) bool { return token.Name != last.Name })
	f.Must(err)
	storetest.Equal(t, "revoked", revoked, len(all))
	wantDelta("after a deletion", true, []tokens.Token{last})
}
