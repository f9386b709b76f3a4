package worker

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

func TestNew_NamesTheSettingThatIsWrong(t *testing.T) {
	t.Parallel()
	for want, option := range map[string]Option{
		"concurrency": Concurrency(0), "lease": Lease(30), "drain": Drain(-time.Second), "queues": Queues(),
		"queue:": Queues("a b"), "name:": Name("a\tb"), "namespace": Namespace("a.b"),
	} {
		if _, err := New(&nats.Conn{}, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}
