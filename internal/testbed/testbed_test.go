package testbed_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func connect(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	if err != nil {
		t.Fatal(err)
	}
	options.MaxRetries = -1
	options.ReadTimeout = time.Minute
	options.ContextTimeoutEnabled = true
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

func TestProxy_DroppedReplyFailsACallThatTookEffect(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		proxy := testbed.Proxy(t, url)
		client := connect(t, proxy.URL)
		proxy.DropReply(func(request []byte) bool { return bytes.Contains(request, []byte("counter")) })

		if err := client.Incr(t.Context(), "counter").Err(); err == nil || proxy.Dropped() != 1 {
			t.Fatalf("got error %v and %d dropped replies, want an error and 1", err, proxy.Dropped())
		}
		if n, err := client.Incr(t.Context(), "counter").Result(); n != 2 {
			t.Fatalf("the second call got %d, %v; want 2", n, err)
		}
	})
}

func TestProxy_CutHoldsTrafficUntilMend(t *testing.T) {
	t.Parallel()
	url := testbed.AnyRedis(t)
	proxy := testbed.Proxy(t, url)
	direct, proxied := connect(t, url), connect(t, proxy.URL)
	if err := proxied.Ping(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}

	proxy.Cut()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	err := proxied.Set(ctx, "held", 1, 0).Err()
	if written := direct.Exists(t.Context(), "held").Val(); err == nil || written != 0 {
		t.Fatalf("got error %v and %d keys written, want an error and none", err, written)
	}

	proxy.Mend()
	if err := proxied.Ping(t.Context()).Err(); err != nil {
		t.Fatal(err)
	}
}

func TestNATS_HasJetStream(t *testing.T) {
	t.Parallel()
	conn, err := nats.Connect(testbed.NATS(t), nats.Timeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "s", Storage: jetstream.MemoryStorage}); err != nil {
		t.Fatal(err)
	}
}
