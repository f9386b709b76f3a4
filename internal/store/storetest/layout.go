package storetest

// This file is all that tests know of how the store lays out its keys, records and channels in Redis.
// When a key is added or renamed, change the lists here too: a name that matches no key checks nothing.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/codec"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// Redis returns a client of the first shard's primary.
func (f *Fixture) Redis() *redis.Client { return f.Shards()[0].Primary() }

// MetadataKey returns the hash that records a shard's "format" and its number of "servers".
func MetadataKey(sh *store.Shard) string { return sh.Prefix() + "shard" }

// PayloadsKey returns a key that a submit writes to, but not first.
func PayloadsKey(sh *store.Shard) string { return sh.Prefix() + "payloads" }

// JobsOn returns how many of a shard's jobs one server has.
func JobsOn(server *testbed.RedisServer, sh *store.Shard) int64 {
	count, _ := server.Do("hlen", sh.Prefix()+"jobs").Int64() // Do has checked the error
	return count
}

// DataKeys returns every key in Redis but the shards' MetadataKeys. It is for a store on one server.
func (f *Fixture) DataKeys() []string {
	keys, err := f.Redis().Keys(f.Ctx, "*").Result()
	f.Must(err)
	for _, sh := range f.Shards() {
		keys = slices.DeleteFunc(keys, func(key string) bool { return key == MetadataKey(sh) })
	}
	return keys
}

// JobKeys returns the keys that must go when the last job does.
func (f *Fixture) JobKeys() []string {
	return f.keysOutside("shard", "tenants", "tenant-names", "queues", "schedules", "schedule-names", "plans", "occasions",
		"tokens", "token-order", "tally")
}

// UnfinishedJobKeys returns the keys that must go when every job has finished and every worker has left.
func (f *Fixture) UnfinishedJobKeys() []string {
	return f.keysOf("lanes", "lane-names", "grants", "grant-names", "tickets", "timers", "agenda", "held", "lapses", "receipts",
		"workers", "calendar", "uniques", "line")
}

// OverlapKeys returns the keys that count the unfinished jobs of schedules.
func (f *Fixture) OverlapKeys() []string { return f.keysOf("unfinished") }

// ImportKeys returns the keys that are kept only while an import is under way.
func (f *Fixture) ImportKeys() []string { return f.keysOf("unsettled") }

// CounterKeys returns the hashes of counters, which have a field for each name.
func (f *Fixture) CounterKeys() []string { return f.keysOf("tally") }

// AlertDeltaKeys returns those of the CounterKeys that count what alerts have yet to report.
func (f *Fixture) AlertDeltaKeys() []string {
	return slices.DeleteFunc(f.CounterKeys(), func(key string) bool { return !strings.Contains(key, ":news:") })
}

// KeysWithTraceOf returns the keys whose names or contents have a tenant's name, or some text of its payloads.
func (f *Fixture) KeysWithTraceOf(tenant, payloadText string) []string {
	f.T.Helper()
	var found []string
	for _, key := range append(f.DataKeys(), MetadataKey(f.ShardOfTenant(tenant))) {
		// A key is a hash or a sorted set, and the read of the other kind fails.
		hash := f.Redis().HGetAll(f.Ctx, key).Val()
		members := f.Redis().ZRange(f.Ctx, key, 0, -1).Val()
		content := fmt.Sprint(key, codec.Separator, hash, members)
		hasName := strings.Contains(content, tenant+codec.Separator) || strings.Contains(content, tenant+":")
		if hasName || strings.Contains(content, payloadText) {
			found = append(found, key)
		}
	}
	return found
}

func (f *Fixture) keysOf(families ...string) []string {
	return f.keysWhere(func(family string) bool { return slices.Contains(families, family) })
}

func (f *Fixture) keysOutside(families ...string) []string {
	return f.keysWhere(func(family string) bool { return !slices.Contains(families, family) })
}

// keysWhere chooses keys by their family, which is the first part of the name after the shard's prefix.
func (f *Fixture) keysWhere(wanted func(family string) bool) []string {
	var keys []string
	for _, sh := range f.Shards() {
		for _, key := range f.shardKeys(sh) {
			family, _, _ := strings.Cut(strings.TrimPrefix(key, sh.Prefix()), ":")
			if wanted(family) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func (f *Fixture) shardKeys(sh *store.Shard) []string {
	// The braces of the hash tag are special in a pattern on miniredis, though not on Redis.
	pattern := strings.NewReplacer("{", "?", "}", "?").Replace(sh.Prefix()) + "*"
	keys, err := sh.Primary().Keys(f.Ctx, pattern).Result()
	f.Must(err)
	return keys
}

// EraseStep runs one of the scripts that DeleteTenant would, and reports whether the tenant is all gone.
func (f *Fixture) EraseStep(token, tenant string) bool {
	f.T.Helper()
	done, err := f.ShardOfTenant(tenant).RunConfirmed(f.Ctx, "admin/erase_tenant", token, tenant)
	f.Must(err)
	return done.Int() == 1
}

// Wakeups listens to every shard until the test ends. The channel gets a value when a script announces a job in a queue.
func (f *Fixture) Wakeups(queue string) <-chan struct{} {
	woken := make(chan struct{}, 1)
	receive := func(_, message string) {
		if !slices.Contains(strings.Fields(message), queue) {
			return
		}
		select {
		case woken <- struct{}{}:
		default:
		}
	}
	var listeners sync.WaitGroup
	for _, sh := range f.Shards() {
		listeners.Go(func() { sh.Listen([]string{"wake"}, receive) })
	}
	f.T.Cleanup(func() {
		f.Close()
		listeners.Wait()
	})
	return woken
}

// ReadJobs returns every job, with its payload, errors and checkpoint. It finds those that no index names.
func (f *Fixture) ReadJobs() map[int64]job.Job {
	f.T.Helper()
	jobs := map[int64]job.Job{}
	for _, sh := range f.Shards() {
		payloads := f.hash(sh, "payloads")
		errors := f.hash(sh, "errors")
		checkpoints := f.hash(sh, "checkpoints")
		for id, record := range f.hash(sh, "jobs") {
			view := []any{record, payloads[id], errors[id], "", []any{"", checkpoints[id]}}
			jobs[codec.ParseID(id)] = codec.DecodeView(codec.ParseID(id), codec.Reply{Value: view})
		}
	}
	return jobs
}

func (f *Fixture) hash(sh *store.Shard, name string) map[string]string {
	fields, err := sh.Primary().HGetAll(f.Ctx, sh.Prefix()+name).Result()
	f.Must(err)
	return fields
}

// Audit works out every index from the records alone, and checks that Redis has the same.
// It returns the jobs whose tickets are out.
func (f *Fixture) Audit() map[int64]bool {
	f.T.Helper()
	ticketed := map[int64]bool{}
	for _, sh := range f.Shards() {
		records := map[string]record{}
		for id, text := range f.hash(sh, "jobs") {
			records[id] = parseRecord(text)
		}
		f.auditTickets(sh, records, ticketed)
		DeepEqual(f.T, "indexes, against those that the records imply", f.readIndexes(sh), indexesOf(records, ticketed))
		f.auditLeaseBatches(sh, records)
		Equal(f.T, "payloads", len(f.hash(sh, "payloads")), len(records))
	}
	return ticketed
}

// record is a job with the fields of its record that job.Job lacks. See lua/lib/record.lua.
type record struct {
	job.Job
	leaseBatch    string
	deadline      int64
	minDispatchID string
	blocked       bool
	page          string
}

func parseRecord(text string) record {
	headerText, bodyText, _ := strings.Cut(text, "\n")
	header := strings.Split(headerText, "\t")
	body := strings.Split(bodyText, "\t")
	r := record{
		leaseBatch:    header[2],
		deadline:      codec.ParseInt(header[3], 0),
		minDispatchID: header[9],
		blocked:       strings.Contains(header[16], "p"),
		page:          body[1],
	}
	codec.DecodeRecord(&r.Job, text)
	return r
}

// auditTickets adds to ticketed the jobs that have a valid ticket, and checks that none has two.
func (f *Fixture) auditTickets(sh *store.Shard, records map[string]record, ticketed map[int64]bool) {
	f.T.Helper()
	for dispatchID, entry := range f.hash(sh, "tickets") {
		joinedIDs := strings.Split(entry, "\t")[3]
		for i := range len(joinedIDs) / codec.IDWidth {
			id := codec.IDAt(joinedIDs, i)
			r := records[codec.EncodeID(id)]
			if r.State != job.Waiting || dispatchID <= r.minDispatchID {
				continue
			}
			if ticketed[id] {
				f.T.Fatalf("job %d has a second valid ticket, in dispatch %s", id, dispatchID)
			}
			ticketed[id] = true
		}
	}
}

// auditLeaseBatches checks that the sweeper will look at every running job no later than its deadline.
func (f *Fixture) auditLeaseBatches(sh *store.Shard, records map[string]record) {
	f.T.Helper()
	batches := f.hash(sh, "grants")
	running := map[string]int{}
	for id, r := range records {
		if r.State != job.Running {
			continue
		}
		running[r.leaseBatch]++
		Contains(f.T, "the lease batch of a running job", batches[r.leaseBatch], id)
		sweptAt, err := sh.Primary().ZScore(f.Ctx, sh.Prefix()+"deadlines", r.leaseBatch).Result()
		f.Must(err)
		AtMost(f.T, "when the lease batch of job "+id+" is swept", int64(sweptAt), r.deadline)
	}
	for name, row := range batches {
		count, _, _ := strings.Cut(row, "\t")
		Equal(f.T, "running jobs of lease batch "+name, count, strconv.Itoa(running[name]))
	}
	Equal(f.T, "deadlines", int(sh.Primary().ZCard(f.Ctx, sh.Prefix()+"deadlines").Val()), len(running))
}

// sortedSets holds scores by key, then by member.
type sortedSets map[string]map[string]int64

func (s sortedSets) add(key, member string, score int64) {
	if s[key] == nil {
		s[key] = map[string]int64{}
	}
	s[key][member] += score
}

func (f *Fixture) readIndexes(sh *store.Shard) sortedSets {
	sets := sortedSets{}
	for _, key := range f.shardKeys(sh) {
		name := strings.TrimPrefix(key, sh.Prefix())
		family, _, _ := strings.Cut(name, ":")
		if !slices.Contains([]string{"lane", "parked", "heads", "index", "expiries", "causes"}, family) {
			continue
		}
		for _, member := range sh.Primary().ZRangeWithScores(f.Ctx, key, 0, -1).Val() {
			sets.add(name, fmt.Sprint(member.Member), int64(member.Score))
		}
	}
	return sets
}

func indexesOf(records map[string]record, ticketed map[int64]bool) sortedSets {
	sets := sortedSets{}
	for id, r := range records {
		if r.State == job.Waiting {
			sets.addWaiting(id, r, ticketed[codec.ParseID(id)])
		}
		sets.addToPageIndexes(r)
	}
	return sets
}

func (s sortedSets) addWaiting(id string, r record, ticketed bool) {
	if !r.ExpiresAt.IsZero() {
		s.add("expiries", id, r.ExpiresAt.UnixMilli())
	}
	lane := codec.LaneName(r.Tenant, r.Queue, r.Priority)
	switch {
	case r.blocked:
		s.add("parked:"+lane, id, r.RunAt.UnixMilli())
	case !ticketed:
		s.add("lane:"+lane, id, r.RunAt.UnixMilli())
		s.add("heads:"+r.Queue, lane, 0)
		s["heads:"+r.Queue][lane] = slices.Min(slices.Collect(maps.Values(s["lane:"+lane])))
	}
}

// addToPageIndexes counts a job in each index that lists its page. The score is 256 times the page's number, plus the count.
func (s sortedSets) addToPageIndexes(r record) {
	state := "open"
	if r.State.Finished() {
		state = string(r.State)
	}
	indexes := []string{"index:all", "index:" + state, "index:tenant:" + r.Tenant}
	if r.State == job.Dead {
		indexes = append(indexes, "index:cause:"+r.Cause)
		s.add("causes", r.Cause, 1)
	}
	for _, index := range indexes {
		if s[index][r.page] == 0 {
			s.add(index, r.page, 256*codec.ParseInt(r.page, 0))
		}
		s.add(index, r.page, 1)
	}
}
