package redisconn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// info is a server's answer to INFO. It is nil if the command is denied, and miniredis leaves out all that is read here.
type info map[string]string

func readInfo(ctx context.Context, conn *connection) (info, error) {
	text, err := conn.client.Info(ctx).Result()
	if err == nil {
		return parseInfo(text), nil
	}
	if retryable(err) {
		return nil, err
	}
	return nil, nil // if more than INFO is denied, the next command says so
}

func parseInfo(text string) info {
	fields := info{}
	for line := range strings.Lines(text) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), ":"); found {
			fields[name] = value
		}
	}
	return fields
}

// check says why a node must not start on the server, if it must not.
func (i info) check(topology string) error {
	major, _, _ := strings.Cut(i["redis_version"], ".")
	switch {
	case cmp.Or(i["redis_mode"], i["server_mode"]) == sentinel:
		return errors.New("this is a sentinel: give it as redis+sentinel://HOST:PORT,HOST:PORT/MASTER")
	case major != "" && parseInt(major) < 7:
		return fmt.Errorf("this is Redis %s: ninesharp needs Redis 7.0 or later, or Valkey", i["redis_version"])
	case i["arch_bits"] == "32":
		return errors.New("this is a 32-bit Redis, whose scripts cannot count milliseconds since 1970: use a 64-bit one")
	case i["cluster_enabled"] == "1" && topology != cluster:
		return errPartOfCluster
	case i["role"] == "slave" && topology == single:
		return fmt.Errorf("this is a replica: give its primary, %s:%s", i["master_host"], i["master_port"])
	}
	return i.checkEviction()
}

var errPartOfCluster = errors.New("this server is part of a cluster: give it as redis+cluster://HOST:PORT,HOST:PORT")

// checkEviction accepts the volatile policies, since no key that holds a job, a schedule or a setting has an expiry.
func (i info) checkEviction() error {
	if policy := i["maxmemory_policy"]; strings.HasPrefix(policy, "allkeys") {
		return fmt.Errorf("maxmemory-policy is %s, so Redis would drop jobs to make room: set it to noeviction", policy)
	}
	return nil
}

func (i info) warnings(isDurable bool) (warnings []string) {
	if i == nil {
		return []string{"Redis denies INFO, so its eviction policy, memory and replicas are unknown: allow INFO, or check the policy and set --replicas"}
	}
	if err := i.checkEviction(); err != nil {
		warnings = append(warnings, err.Error())
	}
	if i["aof_enabled"] == "0" && !isDurable {
		warnings = append(warnings, "appendonly is off, so a restart of Redis loses the jobs since its last snapshot: "+
			"set appendonly yes, or --redis-durable for a service that keeps its data another way")
	}
	if limit := parseInt(i["maxmemory"]); limit > 0 && i["repl_backlog_active"] == "1" && parseInt(i["repl_backlog_size"]) > limit/4 {
		warnings = append(warnings, "repl-backlog-size is over a quarter of maxmemory, and takes the room of jobs as it fills: lower it")
	}
	return warnings
}

// diskError returns why the server refuses writes, if that is its disk.
func (i info) diskError() string {
	if i["aof_last_write_status"] == "err" {
		return "its last write to the append-only file failed"
	}
	return ""
}

// memory returns the fraction of maxmemory in use, counted as Redis counts it, or 0 if there is no limit.
func (i info) memory() float64 {
	limit := parseInt(i["maxmemory"])
	if limit == 0 {
		return 0
	}
	return float64(parseInt(i["used_memory"])-parseInt(i["mem_not_counted_for_evict"])) / float64(limit)
}

// replicas counts those that have caught up, and of them those heard from in the last second or so.
// A tool that only reads the stream has no port, and a replica that has reconnected may be listed twice.
func (i info) replicas() (online, inSync int) {
	caughtUp, heard := map[string]bool{}, map[string]bool{}
	for n := range parseInt(i["connected_slaves"]) {
		replica := parseInfo(strings.NewReplacer(",", "\n", "=", ":").Replace(i[fmt.Sprint("slave", n)]))
		if replica["state"] == "online" && replica["port"] != "0" {
			address := replica["ip"] + " " + replica["port"]
			caughtUp[address] = true
			if parseInt(replica["lag"]) <= 1 {
				heard[address] = true
			}
		}
	}
	return len(caughtUp), len(heard)
}

// parseInt returns 0 for a field that is missing.
func parseInt(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
