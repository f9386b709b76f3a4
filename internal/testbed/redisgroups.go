package testbed

import (
	"fmt"
	"strings"
	"testing"
)

// SentinelMaster is the name that the sentinels know the primary by.
const SentinelMaster = "jobs"

// RedisGroup is the processes of a Redis Cluster, or of a primary with replicas and sentinels.
type RedisGroup struct {
	URL string
	// Servers starts with those that were primaries at first.
	Servers   []*RedisServer
	Sentinels []*RedisServer
}

// Sentinel returns a primary, two replicas and three sentinels that all know of each other.
// They replace a primary that has been silent for a second.
func Sentinel(t testing.TB) *RedisGroup {
	t.Helper()
	return Security{}.Sentinel(t)
}

// Sentinel is like the function [Sentinel], with secured servers.
func (s Security) Sentinel(t testing.TB) *RedisGroup {
	t.Helper()
	primary := s.StartRedis(t)
	follow := "replicaof 127.0.0.1 " + primary.Port
	g := &RedisGroup{Servers: []*RedisServer{primary, s.StartRedis(t, follow), s.StartRedis(t, follow)}}
	primary.AwaitReplicas(2)
	config := []string{
		fmt.Sprintf("sentinel monitor %s 127.0.0.1 %s 2", SentinelMaster, primary.Port),
		fmt.Sprintf("sentinel down-after-milliseconds %s 1000", SentinelMaster),
		fmt.Sprintf("sentinel failover-timeout %s 3000", SentinelMaster),
	}
	if s.Password != "" {
		config = append(config, fmt.Sprintf("sentinel auth-pass %s %q", SentinelMaster, s.Password))
	}
	for range 3 {
		g.Sentinels = append(g.Sentinels, s.start(t, s.SentinelPassword, config, "--sentinel"))
	}
	for _, sentinel := range g.Sentinels {
		Eventually(t, "the sentinels to meet", func() bool {
			peers, _ := sentinel.Do("sentinel", "sentinels", SentinelMaster).Slice()
			replicas := sentinel.Do("sentinel", "replicas", SentinelMaster).String()
			return len(peers) == 2 && strings.Count(replicas, "master-link-status ok") == 2
		})
	}
	g.URL = s.url("+sentinel", addresses(g.Sentinels)+"/"+SentinelMaster)
	if s.SentinelPassword != "" {
		g.URL += "?sentinel_password=" + s.SentinelPassword
	}
	return g
}

// Cluster returns three primaries that share the slots evenly, each with that many replicas.
// In Servers, the replica at index i follows the primary at index i%3.
func Cluster(t testing.TB, replicas int) *RedisGroup {
	t.Helper()
	return Security{}.Cluster(t, replicas)
}

// Cluster is like the function [Cluster], with secured servers.
func (s Security) Cluster(t testing.TB, replicas int) *RedisGroup {
	t.Helper()
	const primaries, slots = 3, 16384
	g := &RedisGroup{}
	for i := range primaries * (1 + replicas) {
		server := s.StartRedis(t, "cluster-enabled yes", "cluster-port "+anyPort, "cluster-node-timeout 2000", "cluster-require-full-coverage no")
		if i < primaries {
			server.Do("cluster", "addslotsrange", i*slots/primaries, (i+1)*slots/primaries-1)
			server.Do("cluster", "set-config-epoch", i+1)
		}
		bus, _ := server.Do("config", "get", "cluster-port").StringSlice()
		for _, earlier := range g.Servers {
			earlier.Do("cluster", "meet", "127.0.0.1", server.Port, bus[1])
		}
		g.Servers = append(g.Servers, server)
	}
	for i, replica := range g.Servers[primaries:] {
		id := g.Servers[i%primaries].Do("cluster", "myid").Val()
		Eventually(t, "a replica to meet its primary", func() bool { return replica.Try("cluster", "replicate", id).Err() == nil })
	}
	for _, primary := range g.Servers[:primaries] {
		primary.AwaitReplicas(replicas)
	}
	for _, server := range g.Servers {
		Eventually(t, "the cluster to form", func() bool {
			info := server.Do("cluster", "info").String()
			nodes := server.Do("cluster", "nodes").String()
			return strings.Contains(info, "cluster_state:ok") &&
				strings.Contains(info, fmt.Sprint("cluster_slots_ok:", slots)) &&
				strings.Count(nodes, "slave") == primaries*replicas
		})
	}
	g.URL = s.url("+cluster", addresses(g.Servers[:primaries]))
	return g
}

func addresses(servers []*RedisServer) string {
	var list []string
	for _, server := range servers {
		list = append(list, server.Address)
	}
	return strings.Join(list, ",")
}
