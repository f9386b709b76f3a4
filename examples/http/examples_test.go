package http_test

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestEachProducerIsServedByItsWorker(t *testing.T) {
	for ending, tools := range map[string][]string{".sh": {"sh", "curl", "jq"}, ".py": {"python3"}, ".mjs": {"node"}} {
		t.Run(tools[0], func(t *testing.T) {
			t.Parallel()
			for _, tool := range tools {
				testbed.Program(t, tool)
			}
			const token = "a-token-for-the-examples"
			n, err := node.Start(t.Context(), node.Config{
				Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: testbed.NATS(t), AdminToken: token,
			})
			if err != nil {
				t.Fatal(err)
			}
			defer n.Close()
			command := func(script string, args ...string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), tools[0], append([]string{script + ending}, args...)...)
				cmd.Env = append(os.Environ(), "NINESHARP_SERVER="+n.URL, "NINESHARP_TOKEN="+token, "PYTHONDONTWRITEBYTECODE=1", "PYTHONUTF8=1")
				return cmd
			}

			worker := command("work")
			if err := worker.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _, _ = worker.Process.Kill(), worker.Wait() }()
			for _, name := range []string{"Ada", `Zoë "Z" O'Neil`, "Ada"} {
				producer := command("produce", name)
				producer.Stderr, producer.WaitDelay = t.Output(), time.Second
				if out, err := producer.Output(); err != nil || string(out) != "succeeded: Hello, "+name+"\n" {
					t.Errorf("got %q, %v", out, err)
				}
			}
		})
	}
}
