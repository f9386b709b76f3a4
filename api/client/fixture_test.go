package client_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api"
	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// must unwraps the result of a call that is not under test.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func exampleNode() (address string, stop func()) {
	redis := must(miniredis.Run())
	st := must(store.Open(context.Background(), store.Config{URL: "redis://" + redis.Addr(), Namespace: "example"}))
	server := httptest.NewServer(api.New(api.Config{Store: st}))
	return server.URL, func() {
		server.Close()
		st.Close()
		embedded.CloseMiniredis(redis)
	}
}

// newAPI returns the API on a fresh store.
func newAPI(t *testing.T) http.Handler {
	st := must(store.Open(t.Context(), store.Config{URL: testbed.AnyRedis(t), Namespace: "test"}))
	t.Cleanup(func() { st.Close() })
	return api.New(api.Config{Store: st})
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func connect(t *testing.T, address string, opts ...client.Option) *client.Client {
	c := must(client.New(address, opts...))
	t.Cleanup(c.Close)
	return c
}
