package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

const watchEvery = time.Second

// Health is what the store last learned of its servers.
type Health struct {
	// Topology is "single", "sentinel" or "cluster".
	Topology string
	// Reachable is false if the primary of any shard does not answer.
	Reachable bool
	// Replicas is how many replicas must confirm a change, in the shard that needs the most.
	Replicas int
	// Memory is the fraction of its maxmemory that the fullest server uses, or 0 if that is unknown.
	Memory float64
	// Warnings name the settings that put jobs at risk, and say what to change.
	Warnings []string
}

// Filling reports whether a server is so full that finished jobs are being trimmed early.
func (h Health) Filling() bool { return h.Memory >= fillingFrom }

// Health does not call Redis. It is about a second old.
func (s *Store) Health() Health {
	health := Health{Topology: s.locator.topology, Reachable: true}
	for _, sh := range s.shards {
		status := sh.status.Load()
		health.Reachable = health.Reachable && !sh.away.Load()
		health.Replicas = max(health.Replicas, sh.replicas())
		health.Memory = max(health.Memory, status.memory)
		health.Warnings = append(health.Warnings, status.warnings...)
	}
	slices.Sort(health.Warnings)
	health.Warnings = slices.Compact(health.Warnings)
	return health
}

// status is what a shard last learned of its primary.
type status struct {
	link     *link
	servers  int // the most that the shard has had
	memory   float64
	warnings []string
	// foreign is set if the data is not of the format or the number of shards that the node started with.
	foreign error
}

// watch keeps a shard's status fresh. Calls report an outage, so it does not.
func (sh *Shard) watch(l *link) {
	for more := true; more; more = outlast(l.closed, watchEvery) {
		ctx, cancel := context.WithTimeout(l.closed, tryTimeout)
		server, err := readInfo(ctx, l)
		if err == nil {
			err = sh.refresh(ctx, l, server)
		}
		cancel()
		if l.closed.Err() == nil {
			sh.away.Store(err != nil)
			sh.store.logWarnings()
		}
	}
}

func readInfo(ctx context.Context, l *link) (info, error) {
	text, err := l.client.Info(ctx).Result()
	if err == nil {
		return parseInfo(text), nil
	}
	if mayPass(err) {
		return nil, err
	}
	return nil, nil // if more than INFO is denied, the next command says so
}

// refresh reads the shard's record, writes it if it is missing or behind, and sets the status.
func (sh *Shard) refresh(ctx context.Context, l *link, server info) error {
	fields, err := l.client.HMGet(ctx, sh.keys[0], "format", "shards", "servers").Result()
	if err != nil {
		return err
	}
	online, prompt := server.replicas()
	record, servers, before := reply{fields}, 1+online, sh.status.Load()
	empty := record.at(0).text() == ""
	if before != nil && (empty || before.link != l) { // otherwise a lower count is an operator's wish
		servers = max(servers, before.servers)
	}
	if empty || servers > max(1, int(record.at(2).int())) {
		if record.value, err = sh.store.open.Run(ctx, l.client, sh.keys, sh.number, sh.count, format, servers).Result(); err != nil {
			return err
		}
	}
	if empty && before != nil {
		sh.store.log.Error("Redis has come back empty: the shard's jobs, schedules and settings are lost, and it starts afresh; "+
			"check Redis's persistence, and import a backup", "shard", sh.number, "server", l.address)
	}

	now := &status{link: l, servers: max(1, int(record.at(2).int())), memory: server.memory(), warnings: server.warnings()}
	if now.foreign = sh.checkRecord(record); now.foreign != nil {
		now.warnings = append(now.warnings, now.foreign.Error())
	}
	if sh.store.locator.topology != single && sh.store.replicas == nil && now.servers == 1 && server != nil {
		now.warnings = append(now.warnings, "a Redis primary has no replica yet, so nothing confirms its changes: add two")
	}
	if sh.status.CompareAndSwap(before, now) {
		sh.allPrompt.Store(1+prompt >= now.servers)
	}
	return nil
}

func (sh *Shard) checkRecord(record reply) error {
	if found := record.at(0).text(); found != strconv.Itoa(format) {
		return fmt.Errorf("the data in Redis is in format %s and this release reads format %d: upgrade ninesharp", found, format)
	}
	if found := int(record.at(1).int()); found != sh.count {
		return fmt.Errorf("namespace %q has %d shards, not %d: the number is fixed at first start, so start with --shards %[2]d, "+
			"or export the jobs and import them into another namespace", sh.store.namespace, found, sh.count)
	}
	return nil
}

// logWarnings logs those that are new.
func (s *Store) logWarnings() {
	s.warning.Lock()
	defer s.warning.Unlock()
	health := s.Health()
	if health.Filling() {
		health.Warnings = append(health.Warnings, fillingWarning)
	}
	for _, warning := range health.Warnings {
		if !slices.Contains(s.warned, warning) {
			s.log.Warn(warning)
		}
	}
	s.warned = health.Warnings
}
