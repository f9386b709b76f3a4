//go:build unix

package dispatcher_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/protocol"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

// memberConfig is what docs/nats.md advises.
const memberConfig = `server_name: "%d"
listen: %s
jetstream { store_dir: %q }
cluster { name: jobs, listen: %s, routes: [%s], ping_interval: "2s", ping_max: 2 }
`

const memberVariable = "NINESHARP_TEST_NATS_CONFIG"

// TestMemberProcess is a NATS server when a cluster's test runs it as a process. One in this
// process could not be frozen, and would hand over its leadership as it stopped.
func TestMemberProcess(t *testing.T) {
	path := os.Getenv(memberVariable)
	if path == "" {
		t.Skip("run by the tests of a cluster")
	}
	options, err := server.ProcessConfigFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := server.New(options)
	s.Start()
	s.WaitForShutdown()
}

// cluster is two nodes and a worker on three NATS servers.
type cluster struct {
	*rig
	js      jetstream.JetStream
	configs [3]string
	members [3]*exec.Cmd
	kill    [3]func()
	runs    runs
	dismiss func() // stops the worker
	jobs    int
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{}
	var addresses []string
	var held []net.Listener
	for range 6 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		held, addresses = append(held, listener), append(addresses, listener.Addr().String())
	}
	c.rig = &rig{t: t, redis: testbed.AnyRedis(t), nats: strings.Join(addresses[:3], ",")}
	for i := range c.configs {
		dir := t.TempDir()
		c.configs[i] = filepath.Join(dir, "nats.conf")
		routes := `"nats://` + strings.Join(addresses[3:], `", "nats://`) + `"`
		c.ok(os.WriteFile(c.configs[i], fmt.Appendf(nil, memberConfig, i, addresses[i], dir, addresses[3+i], routes), 0o600))
	}
	for _, listener := range held {
		listener.Close()
	}
	t.Cleanup(func() { // last, so that the worker can say goodbye
		for _, kill := range c.kill {
			if kill != nil {
				kill()
			}
		}
	})
	c.start()
	c.addNodes(2, 1)
	c.hire()
	var err error
	c.js, err = jetstream.New(c.connect(c.nats))
	c.ok(err)
	c.flows()
	return c
}

func (c *cluster) start() {
	for i := range c.members {
		c.members[i] = exec.Command(os.Args[0], "-test.run=^TestMemberProcess$")
		c.members[i].Env = append(os.Environ(), memberVariable+"="+c.configs[i])
		process, err := embedded.StartProcess(c.members[i])
		c.ok(err)
		c.kill[i] = process.Kill
	}
}

func (c *cluster) hire() { c.dismiss = c.work(c.runs.handle, worker.Drain(time.Minute)) }

func (c *cluster) add() {
	c.jobs += len(c.submit(30, func(i int, s *store.Submission) { s.Priority = protocol.Priorities()[i%3] }))
}

// flows checks that jobs of every priority run, each once.
func (c *cluster) flows() {
	c.t.Helper()
	c.add()
	c.awaitSucceeded(c.jobs)
	c.runs.wantOnceEach(c.t, c.jobs)
}

// leader waits until a stream and its consumer have a leader and so many copies, and returns the stream's leader.
func (c *cluster) leader(copies int) (member int) {
	c.t.Helper()
	whole := func(group *jetstream.ClusterInfo) bool {
		return group != nil && group.Leader != "" && len(group.Replicas) == copies-1
	}
	testbed.Eventually(c.t, "a leader and its followers", func() bool {
		ctx, cancel := context.WithTimeout(c.t.Context(), 3*time.Second)
		defer cancel()
		stream, err := c.js.Stream(ctx, "ninesharp-normal")
		if err != nil || !whole(stream.CachedInfo().Cluster) {
			return false
		}
		member, _ = strconv.Atoi(stream.CachedInfo().Cluster.Leader)
		consumer, err := stream.Consumer(ctx, "default")
		return err == nil && whole(consumer.CachedInfo().Cluster)
	})
	return member
}

// narrow leaves a stream with one copy, as if it had been made while the cluster could place no more.
// It stops the worker, who would have the copies put back.
func (c *cluster) narrow() (member int) {
	c.dismiss()
	stream, err := c.js.Stream(c.t.Context(), "ninesharp-normal")
	c.ok(err)
	config := stream.CachedInfo().Config
	config.Replicas = 1
	_, err = c.js.UpdateStream(c.t.Context(), config)
	c.ok(err)
	return c.leader(1)
}

func TestWorkGoesOnInANATSCluster(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it waits for elections")
	}
	var running sync.WaitGroup // all at once whatever -parallel says, since they mostly wait
	defer running.Wait()
	for name, fault := range map[string]func(c *cluster, leader int){
		"a leader is killed": func(c *cluster, leader int) { c.kill[leader]() },
		"a leader is frozen and thaws": func(c *cluster, leader int) {
			c.ok(c.members[leader].Process.Signal(syscall.SIGSTOP))
			c.flows()
			c.ok(c.members[leader].Process.Signal(syscall.SIGCONT))
		},
		"every server restarts": func(c *cluster, _ int) {
			for _, kill := range c.kill {
				kill()
			}
			c.start()
		},
		"a stream gets the copies that it lacks": func(c *cluster, _ int) {
			c.narrow()
			c.hire()
			c.leader(3)
		},
		"a stream's only server is killed": func(c *cluster, _ int) {
			c.kill[c.narrow()]()
			c.hire()
		},
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				c := newCluster(t)
				leader := c.leader(3)
				c.add()
				fault(c, leader)
				c.flows()
			})
		})
	}
}
