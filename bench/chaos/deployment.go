package chaos

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
)

// zones is how many there are of each kind of server.
const zones = 3

// deployment is the three-zone form, with workers.
type deployment struct {
	*site
	redis *redisGroup
	nats  []*natsServer
	nodes []*node
	// workers has those on NATS first.
	workers []*member
}

// member is a node or a worker, with links that only it uses.
type member struct {
	*process
	links []*link
}

type node struct {
	member
	port string
	// front carries the producers' requests.
	front     *link
	sentinels []*link
	// client goes round the links.
	client *client.Client
}

func newDeployment(cfg Config, redis string, s *site) *deployment {
	d := &deployment{site: s, redis: newRedisGroup(s, redis), nats: newNATSCluster(s, cfg.Program)}
	for i := range zones {
		d.addNode(cfg, fmt.Sprint("node-", i+1))
	}
	// Some leases end within an outage, and some outlast it.
	for i, lease := range []time.Duration{2 * time.Second, 3 * time.Second, 6 * time.Second} {
		links := d.linksToNATS()
		d.addWorker(cfg, fmt.Sprint("worker-", i+1), lease, links, "--nats", addresses("nats://", links))
	}
	for i := range 2 {
		var links []*link
		for _, n := range d.nodes {
			links = append(links, d.link(n.port))
		}
		d.addWorker(cfg, fmt.Sprint("http-worker-", i+1), 2*time.Second, links, "--nodes", addresses("http://", links))
	}
	return d
}

func (d *deployment) linksToNATS() (links []*link) {
	for _, server := range d.nats {
		links = append(links, d.link(server.port))
	}
	return links
}

func (d *deployment) addNode(cfg Config, name string) {
	n, toNATS := &node{port: d.port()}, d.linksToNATS()
	n.front = d.link(n.port)
	n.links = append([]*link{n.front}, toNATS...)
	for _, s := range d.redis.sentinels {
		n.sentinels = append(n.sentinels, d.link(s.port))
	}
	n.process = d.process(name, cfg.Program, "serve", "--listen", address(n.port), "--nats", addresses("nats://", toNATS),
		"--redis", fmt.Sprintf("redis+sentinel://:%s@%s/%s", d.redis.password, addresses("", n.sentinels), masterName))
	if cfg.Replicas != nil {
		n.args = append(n.args, "--replicas", strconv.Itoa(*cfg.Replicas))
	}
	d.nodes = append(d.nodes, n)
}

func (d *deployment) addWorker(cfg Config, name string, lease time.Duration, links []*link, args ...string) {
	p := d.process(name, cfg.Program, "bench", "chaos-worker", "--name", name, "--dir", "..", "--lease", lease.String())
	p.args = append(p.args, args...)
	d.workers = append(d.workers, &member{p, links})
}

// start returns once every server is ready and the workers have been started.
func (d *deployment) start(ctx context.Context) (err error) {
	for _, l := range d.links {
		if err := l.open(); err != nil {
			return fmt.Errorf("open a link: %w", err)
		}
	}
	for _, server := range d.nats {
		if err := server.start(); err != nil {
			return err
		}
	}
	if err := d.redis.start(ctx); err != nil {
		return err
	}
	for _, n := range d.nodes {
		if n.client, err = client.New(address(n.port)); err != nil {
			return err
		}
		if err := n.start(); err != nil {
			return err
		}
	}
	for _, g := range []group{natsServers, nodes, redisServers} {
		if err := d.awaitWhole(ctx, g); err != nil {
			return err
		}
	}
	for _, w := range d.workers {
		if err := w.start(); err != nil {
			return err
		}
	}
	return nil
}

// awaitWhole returns once a group has all its members back.
func (d *deployment) awaitWhole(ctx context.Context, g group) error {
	return await(ctx, "the "+string(g)+" to be whole", func() (err error) {
		switch g {
		case redisServers:
			err = d.redis.whole(ctx)
		case natsServers:
			for _, server := range d.nats {
				err = errors.Join(err, server.healthy(ctx))
			}
		case nodes:
			for _, n := range d.nodes {
				err = errors.Join(err, n.healthy(ctx))
			}
		case workers: // a worker shows itself only by working
		}
		return err
	})
}

func (n *node) healthy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	if err := n.client.Healthy(ctx); err != nil {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	return nil
}

func (d *deployment) close() {
	d.site.close()
	d.redis.close()
}
