package redisconn

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
)

const (
	// MaxShards is the most shards that a deployment can have.
	MaxShards = 32
	// clusterShards is the number of shards at first start on a cluster, unless Config gives another.
	clusterShards = 16
)

// hashTags spread the shards evenly over a cluster's hash slots, however many of them are used.
var hashTags = [MaxShards]string{
	"0aa", "1bp", "2da", "3fb", "4ba", "5ap", "6fs", "7dp",
	"8dq", "9fr", "10db", "11fa", "12fc", "13dd", "14fp", "15ds",
	"16fs", "17dp", "18ac", "19br", "20fq", "21dr", "22bc", "23ar",
	"24fp", "25ds", "26bb", "27as", "28bs", "29ab", "30fb", "31da",
}

// askCluster reads CLUSTER NODES, which unlike CLUSTER SLOTS gives epochs. A line is
// "id address flags primary ping pong epoch link", and then ranges of hash slots.
func askCluster(ctx context.Context, s *seed) (answer primaries, err error) {
	const addressField, epochField, firstRangeField = 1, 6, 8
	nodes, err := s.client.ClusterNodes(ctx).Result()
	if err != nil && strings.Contains(err.Error(), "cluster support disabled") {
		return answer, fmt.Errorf("it is not part of a cluster; leave +cluster out of the URL: %w", err)
	}
	for line := range strings.Lines(nodes) {
		fields := strings.Fields(line)
		for _, slots := range fields[min(firstRangeField, len(fields)):] {
			if slots[0] == '[' { // a slot on its way to another server
				continue
			}
			from, to, _ := strings.Cut(slots, "-")
			first, last := parseInt(from), parseInt(cmp.Or(to, from))
			for shard, tag := range hashTags {
				if slot := hashSlot(tag); first <= slot && slot <= last {
					answer[shard] = primary{address: nodeAddress(fields[addressField], s.address), epoch: parseInt(fields[epochField])}
				}
			}
		}
	}
	return answer, err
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

// hashSlot is the cluster's slot for a hash tag: its CRC-16 (XMODEM), modulo 16,384.
func hashSlot(tag string) int64 {
	var crc uint16
	for i := range len(tag) {
		crc ^= uint16(tag[i]) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int64(crc % 16384)
}
