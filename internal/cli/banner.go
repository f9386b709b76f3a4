package cli

import (
	"fmt"
	"strings"

	"github.com/ninesharp/ninesharp/internal/node"
)

// banner says where the node listens, where the jobs are, how safe they are there, and what to try.
func (c *serveCommand) banner(n *node.Node) string {
	var b strings.Builder
	row := func(label, text string) { fmt.Fprintf(&b, "  %-11s %s\n", label, text) }

	b.WriteString("ninesharp is ready.\n\n")
	row("HTTP", n.URL)
	row("NATS", n.NATSAddress())
	if redis := n.Redis; redis == nil {
		row("Data", "in the Redis at "+n.RedisAddress())
		row("Durability", "as that server is configured; --data and --fsync do not apply")
	} else {
		row("Data", redis.Dir)
		row("Redis", redis.Description)
		row("Durability", redis.Durability)
		if !redis.Real {
			row("", "For real work, install Redis 7.0 or later, or Valkey, and start again: the jobs carry over.")
			row("", "apt install redis-server, or brew install redis")
		}
	}

	invitation, queue := "Submit a job:", ""
	if c.Demo {
		invitation, queue = "Submit a job for the demo's worker to run:", `"queue":"`+demoQueue+`",`
	}
	fmt.Fprintf(&b, "\n%s\n\n  curl %s/v1/jobs -d '{\"kind\":\"hello\",%s\"payload\":{\"name\":\"world\"}}'\n\n", invitation, n.URL, queue)
	return b.String()
}
