package store

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

// go-redis has one logger for the process, which writes every failed dial to standard error.
// The same failures come back from calls, where they are reported once.
var silenceClient = sync.OnceFunc(func() { redis.SetLogger(silent{}) })

type silent struct{}

func (silent) Printf(context.Context, string, ...any) {}

func connect(address string) (*redis.Client, error) {
	options, err := redis.ParseURL(address)
	if err != nil {
		if _, quotes := errors.AsType[*url.Error](err); quotes { // it may quote a password
			err = errors.New("it does not parse; percent-encode any password")
		}
		return nil, fmt.Errorf("expected a Redis URL such as redis://127.0.0.1:6379: %w", err)
	}
	silenceClient()
	options.Protocol = 2
	options.DisableIdentity = true
	options.ContextTimeoutEnabled = true
	options.MaxRetries = -1 // Shard.run repeats a call, within its own deadline
	options.DialerRetries = 1
	options.DialTimeout = time.Second
	return redis.NewClient(options), nil
}
