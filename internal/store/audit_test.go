package store

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ninesharp/ninesharp/api/job"
)

// sets is sorted sets by key, then member.
type sets map[string]map[string]int64

func (s sets) add(key, member string, score int64) {
	if s[key] == nil {
		s[key] = map[string]int64{}
	}
	s[key][member] += score
}

// audit works out every index from the records alone, and compares it with what is in Redis.
// It returns the jobs whose tickets are out.
func (f *fixture) audit() map[int64]bool {
	f.t.Helper()
	ticketed := map[int64]bool{}
	for _, sh := range f.shards {
		hash := func(key string) map[string]string { return f.client.HGetAll(f.ctx, sh.prefix+key).Val() }
		records := hash("jobs")
		for generation, entry := range hash("tickets") {
			for id := range slices.Chunk([]byte(strings.Split(entry, "\t")[3]), numberWidth) {
				if head := strings.Split(records[string(id)], "\t"); head[0] == "w" && head[9] < generation {
					same(f.t, "a job has a second valid ticket", ticketed[parseNumber(string(id))], false)
					ticketed[parseNumber(string(id))] = true
				}
			}
		}
		want := indexesOf(records, ticketed)
		if diff := cmp.Diff(want, f.readIndexes(sh), cmpopts.EquateEmpty()); diff != "" {
			f.t.Fatalf("indexes differ from the records (-want +got):\n%s", diff)
		}
		f.auditGrants(sh, records, hash("grants"))
		same(f.t, "payloads", len(hash("payloads")), len(records))
	}
	return ticketed
}

func indexesOf(records map[string]string, ticketed map[int64]bool) sets {
	want := sets{}
	for id, record := range records {
		var j job.Job
		head, tail, _ := strings.Cut(record, "\n")
		decodeHead(&j, head)
		decodeTail(&j, tail)
		page, state := strings.Split(tail, "\t")[1], string(j.State)
		switch lane := laneName(j.Tenant, j.Queue, j.Priority); j.State {
		case job.Waiting:
			state = "open"
			if !j.ExpiresAt.IsZero() {
				want.add("expiries", id, j.ExpiresAt.UnixMilli())
			}
			if links := strings.Split(head, "\t")[16]; strings.Contains(links, "p") {
				want.add("parked:"+lane, id, j.RunAt.UnixMilli())
			} else if !ticketed[parseNumber(id)] {
				want.add("lane:"+lane, id, j.RunAt.UnixMilli())
				want.add("heads:"+j.Queue, lane, 0)
				want["heads:"+j.Queue][lane] = slices.Min(slices.Collect(maps.Values(want["lane:"+lane])))
			}
		case job.Running:
			state = "open"
		}
		indexes := []string{"index:all", "index:" + state, "index:tenant:" + j.Tenant}
		if j.State == job.Dead {
			indexes = append(indexes, "index:cause:"+j.Cause)
			want.add("causes", j.Cause, 1)
		}
		for _, index := range indexes {
			if number, _ := strconv.ParseInt(page, 10, 64); want[index][page] == 0 {
				want.add(index, page, number*256)
			}
			want.add(index, page, 1)
		}
	}
	return want
}

func (f *fixture) readIndexes(sh *Shard) sets {
	got := sets{}
	// The braces of the hash tag are not special in a pattern on Redis, and are on miniredis.
	for _, key := range f.client.Keys(f.ctx, strings.NewReplacer("{", "?", "}", "?").Replace(sh.prefix)+"*").Val() {
		name := strings.TrimPrefix(key, sh.prefix)
		if family, _, _ := strings.Cut(name, ":"); slices.Contains([]string{"lane", "parked", "heads", "index", "expiries", "causes"}, family) {
			for _, member := range f.client.ZRangeWithScores(f.ctx, key, 0, -1).Val() {
				got.add(name, reply{member.Member}.text(), int64(member.Score))
			}
		}
	}
	return got
}

// auditGrants checks that the sweeper will look at every running job no later than its deadline.
func (f *fixture) auditGrants(sh *Shard, records, grants map[string]string) {
	f.t.Helper()
	running := map[string]int{}
	for id, record := range records {
		if head := strings.Split(record, "\t"); head[0] == "r" {
			running[head[2]]++
			entered, err := f.client.ZScore(f.ctx, sh.prefix+"deadlines", head[2]).Result()
			f.ok(err)
			same(f.t, "the grant has the job, and is swept in time", strings.Contains(grants[head[2]], id) && int64(entered) <= parseInt(head[3], 0), true)
		}
	}
	for name, row := range grants {
		same(f.t, "running jobs of a grant", strings.Split(row, "\t")[0], strconv.Itoa(running[name]))
	}
	same(f.t, "deadlines", int(f.client.ZCard(f.ctx, sh.prefix+"deadlines").Val()), len(running))
}

// readJobs returns every job, without a script for each.
func (f *fixture) readJobs() map[int64]job.Job {
	jobs := map[int64]job.Job{}
	for _, sh := range f.shards {
		payloads, errors := f.client.HGetAll(f.ctx, sh.prefix+"payloads").Val(), f.client.HGetAll(f.ctx, sh.prefix+"errors").Val()
		checkpoints := f.client.HGetAll(f.ctx, sh.prefix+"checkpoints").Val()
		for id, record := range f.client.HGetAll(f.ctx, sh.prefix+"jobs").Val() {
			jobs[parseNumber(id)] = decodeView(parseNumber(id), reply{[]any{record, payloads[id], errors[id], "", []any{"", checkpoints[id]}}})
		}
	}
	return jobs
}
