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

// cluster is the three NATS servers under a fixture that has two nodes and a worker.
type cluster struct {
	*fixture
	js         jetstream.JetStream
	configs    [3]string
	members    [3]*exec.Cmd
	kill       [3]func()
	ran        runLog
	stopWorker func()
	jobs       int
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
		held = append(held, listener)
		addresses = append(addresses, listener.Addr().String())
	}
	clients, peers := addresses[:3], addresses[3:]
	redisURL := testbed.AnyRedis(t)
	for i := range c.configs {
		dir := t.TempDir()
		c.configs[i] = filepath.Join(dir, "nats.conf")
		routes := `"nats://` + strings.Join(peers, `", "nats://`) + `"`
		config := fmt.Appendf(nil, memberConfig, i, clients[i], dir, peers[i], routes)
		if err := os.WriteFile(c.configs[i], config, 0o600); err != nil {
			t.Fatal(err)
		}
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
	c.startServers(t)
	c.fixture = newFixtureOn(t, store.Config{URL: redisURL}, strings.Join(clients, ","), 2)
	c.startWorker()
	var err error
	c.js, err = jetstream.New(c.connect(c.natsURL))
	c.Must(err)
	c.wantWorkToGoOn()
	return c
}

func (c *cluster) startServers(t *testing.T) {
	for i := range c.members {
		c.members[i] = exec.Command(os.Args[0], "-test.run=^TestMemberProcess$")
		c.members[i].Env = append(os.Environ(), memberVariable+"="+c.configs[i])
		process, err := embedded.StartProcess(c.members[i])
		if err != nil {
			t.Fatal(err)
		}
		c.kill[i] = process.Kill
	}
}

func (c *cluster) startWorker() { c.stopWorker = c.work(c.ran.handle, worker.Drain(time.Minute)) }

func (c *cluster) submitSome() {
	c.jobs += len(c.submitEach(30, func(i int, s *store.Submission) { s.Priority = protocol.Priorities()[i%3] }))
}

// wantWorkToGoOn checks that jobs of every priority run, each once.
func (c *cluster) wantWorkToGoOn() {
	c.t.Helper()
	c.submitSome()
	c.awaitSucceeded(c.jobs)
	c.ran.wantOnceEach(c.t, c.jobs)
}

// awaitLeader waits until a stream and its consumer have a leader and so many copies, and returns the stream's leader.
func (c *cluster) awaitLeader(copies int) (member int) {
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

// dropReplicas leaves a stream with one copy, as if it had been made while the cluster could place no more.
// It stops the worker, which would have the copies put back.
func (c *cluster) dropReplicas() (member int) {
	c.stopWorker()
	stream, err := c.js.Stream(c.t.Context(), "ninesharp-normal")
	c.Must(err)
	config := stream.CachedInfo().Config
	config.Replicas = 1
	_, err = c.js.UpdateStream(c.t.Context(), config)
	c.Must(err)
	return c.awaitLeader(1)
}

func TestStreams_WorkGoesOnInANATSCluster(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it waits for elections")
	}
	var running sync.WaitGroup // all at once whatever -parallel says, since they mostly wait
	defer running.Wait()
	for name, fault := range map[string]func(c *cluster, leader int){
		"a leader is killed": func(c *cluster, leader int) { c.kill[leader]() },
		"a leader is frozen and thaws": func(c *cluster, leader int) {
			c.Must(c.members[leader].Process.Signal(syscall.SIGSTOP))
			c.wantWorkToGoOn()
			c.Must(c.members[leader].Process.Signal(syscall.SIGCONT))
		},
		"every server restarts": func(c *cluster, _ int) {
			for _, kill := range c.kill {
				kill()
			}
			c.startServers(c.t)
		},
		"a stream gets the copies that it lacks": func(c *cluster, _ int) {
			c.dropReplicas()
			c.startWorker()
			c.awaitLeader(3)
		},
		"a stream's only server is killed": func(c *cluster, _ int) {
			c.kill[c.dropReplicas()]()
			c.startWorker()
		},
	} {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				c := newCluster(t)
				leader := c.awaitLeader(3)
				c.submitSome()
				fault(c, leader)
				c.wantWorkToGoOn()
			})
		})
	}
}
