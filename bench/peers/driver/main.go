// Command driver runs one workload against ninesharp, Asynq or River. It is started by ../run.
// ../js/workloads.js implements the same workloads for the systems in JavaScript; keep the two in step.
package main

import (
	"cmp"
	"encoding/json"
	"log"
	"os"
	"strconv"
	"time"
)

// job is the payload: about 100 bytes of JSON.
type job struct {
	ID  int    `json:"id"`
	Due int64  `json:"due"` // Unix milliseconds
	Pad string `json:"pad"`

	// tenant counts from 1 in the workloads that have tenants. Only ninesharp can make use of it.
	tenant int
}

func newJob(id int, due time.Time) job {
	return job{ID: id, Due: due.UnixMilli(), Pad: "the quick brown fox jumps over the lazy dog 0123456789 abcde"}
}

func (j job) due() time.Time { return time.UnixMilli(j.Due) }

// peer is what a workload needs from a job queue. Any error ends the process.
type peer interface {
	add(job)
	// work starts one worker instance with that many slots.
	work(slots int, handle func(job))
	// addRecurring registers entries that fire every minute, first at t. Call it before work.
	addRecurring(entries []job, t time.Time)
	// completed is the number of jobs the store records as finished.
	completed() int
	storeBytes() int64
}

// bulkAdder is a peer with a bulk enqueue call.
type bulkAdder interface{ addBulk([]job) }

// result uses the field names of `ninesharp bench --json`.
type result map[string]any

func main() {
	peers := map[string]func() peer{"ninesharp": newNinesharp, "asynq": newAsynq, "river": newRiver}
	workloads := map[string]func(peer) result{
		"spike": spike, "cron": cron, "burst": burst, "mixed": mixed, "flow": flow, "flow-tenants": flowTenants,
		"enqueue": enqueue, "steady": steady, "memory": memory,
	}
	if len(os.Args) != 3 || peers[os.Args[1]] == nil || workloads[os.Args[2]] == nil || setting("STORE_PORT") == 0 {
		log.Fatal("start this program through bench/peers/compare")
	}
	r := workloads[os.Args[2]](peers[os.Args[1]]())
	settings := map[string]string{}
	for _, name := range []string{"SLOTS", "INSTANCES", "HEAD_START_MS", "AHEAD_MS", "POLL_MS", "COOLDOWN_MS", "POOL", "COPY", "SHARDS", "WAITING", "STORE_ARGS"} {
		if v := os.Getenv(name); v != "" {
			settings[name] = v
		}
	}
	r["settings"] = settings
	check(json.NewEncoder(os.Stdout).Encode(r))
}

// setting reads an integer from the environment. Zero, when unset, selects the peer's default.
func setting(name string) int {
	if os.Getenv(name) == "" {
		return 0
	}
	return must(strconv.Atoi(os.Getenv(name)))
}

// jobCount is the number of jobs: JOBS, or else the workload's own.
func jobCount(byDefault int) int { return cmp.Or(setting("JOBS"), byDefault) }

func millis(name string) time.Duration { return time.Duration(setting(name)) * time.Millisecond }

func storeAddr() string { return "127.0.0.1:" + os.Getenv("STORE_PORT") }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
