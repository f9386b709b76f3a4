package storetest

import (
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

// ScriptCalls counts the commands that scripts send, which unlike their time is the same on any machine.
type ScriptCalls struct {
	counter *redis.Client

	mu   sync.Mutex
	most int
}

// RecordScripts watches the first shard's scripts from now on, and runs them one at a time. It needs a real Redis.
func (f *Fixture) RecordScripts() *ScriptCalls {
	calls := &ScriptCalls{counter: redis.NewClient(&redis.Options{Addr: f.Redis().Options().Addr, Protocol: 2, DisableIdentity: true})}
	f.T.Cleanup(func() { calls.counter.Close() })
	f.Redis().AddHook(scriptHook{calls})
	return calls
}

// MostCommands returns the number that the busiest script sent.
func (c *ScriptCalls) MostCommands() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.most
}

func (c *ScriptCalls) total(ctx context.Context) int {
	n, _ := strconv.Atoi(c.counter.InfoMap(context.WithoutCancel(ctx), "stats").Item("Stats", "total_commands_processed"))
	return n
}

type scriptHook struct{ *ScriptCalls }

func (scriptHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (scriptHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h scriptHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if !strings.HasPrefix(cmd.Name(), "eval") {
			return next(ctx, cmd)
		}
		h.mu.Lock()
		defer h.mu.Unlock()
		before := h.total(ctx)
		err := next(ctx, cmd)
		h.most = max(h.most, h.total(ctx)-before)
		return err
	}
}
