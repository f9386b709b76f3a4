package store

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
)

// clusterShards is the number of shards at first start on a cluster, unless Config gives another.
const clusterShards = 16

// askCluster reads CLUSTER NODES, which unlike CLUSTER SLOTS gives epochs. A line is
// "id address flags primary ping pong epoch link", and then ranges of the ring.
func askCluster(ctx context.Context, g *guide) (said [slots]primary, err error) {
	nodes, err := g.client.ClusterNodes(ctx).Result()
	if err != nil && strings.Contains(err.Error(), "cluster support disabled") {
		return said, fmt.Errorf("it is not part of a cluster; leave +cluster out of the URL: %w", err)
	}
	for line := range strings.Lines(nodes) {
		fields := strings.Fields(line)
		for _, span := range fields[min(8, len(fields)):] {
			if span[0] == '[' { // a slot on its way to another server
				continue
			}
			from, to, _ := strings.Cut(span, "-")
			first, last := parseInt(from, 0), parseInt(cmp.Or(to, from), 0)
			for shard, tag := range hashTags {
				if at := ringPosition(tag); first <= at && at <= last {
					said[shard] = primary{address: nodeAddress(fields[1], g.address), epoch: parseInt(fields[6], 0)}
				}
			}
		}
	}
	return said, err
}

// nodeAddress reads "ip:port@bus,hostname,more". It prefers the hostname, which is what a certificate
// names. A server that has met no other does not know its own address, and is the one that was asked.
func nodeAddress(field, asked string) string {
	address, rest, _ := strings.Cut(field, ",")
	hostname, _, _ := strings.Cut(rest, ",")
	address, _, _ = strings.Cut(address, "@")
	colon := strings.LastIndex(address, ":")
	if host := cmp.Or(hostname, address[:max(0, colon)]); host != "" {
		return net.JoinHostPort(host, address[colon+1:])
	}
	return asked
}

// ringPosition is the cluster's slot for a hash tag: its CRC-16 (XMODEM), modulo 16,384.
func ringPosition(tag string) int64 {
	var crc uint16
	for i := range len(tag) {
		crc ^= uint16(tag[i]) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int64(crc % 16384)
}
