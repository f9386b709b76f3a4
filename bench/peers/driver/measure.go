package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// recorder notes how late each job started.
type recorder struct {
	mu         sync.Mutex
	seen       []bool
	late       []float64 // milliseconds; negative is early
	duplicates int
	handled    sync.WaitGroup
}

func startWorkers(p peer, n int, sleep time.Duration) *recorder {
	r := &recorder{seen: make([]bool, n), late: make([]float64, n)}
	r.handled.Add(n)
	for range setting("INSTANCES") {
		p.work(setting("SLOTS")/setting("INSTANCES"), func(j job) {
			if r.start(j) {
				defer r.handled.Done()
			}
			time.Sleep(sleep)
		})
	}
	return r
}

func (r *recorder) start(j job) (first bool) {
	late := time.Since(j.due()).Seconds() * 1000
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[j.ID] {
		r.duplicates++
		return false
	}
	r.seen[j.ID] = true
	r.late[j.ID] = late
	return true
}

// wait returns when the store has recorded every completion. It polls only after the last handler.
func (r *recorder) wait(p peer) time.Time {
	r.handled.Wait()
	for p.completed() < len(r.seen) {
		time.Sleep(2 * time.Millisecond)
	}
	return time.Now()
}

func (r *recorder) summary() result {
	r.mu.Lock()
	defer r.mu.Unlock()
	late := slices.Sorted(slices.Values(r.late))
	n := len(late)
	early, _ := slices.BinarySearch(late, 0)
	return result{
		"jobs": n, "workers": setting("SLOTS"), "early": early, "duplicates": r.duplicates,
		"lateness_ms": result{
			"min": round(late[0]), "p50": round(late[n/2]), "p99": round(late[n*99/100]), "max": round(late[n-1]),
		},
	}
}

// cpu is user plus system time in microseconds. The store's includes its child processes.
type cpu struct{ client, node, store float64 }

func readCPU() (c cpu) {
	const tickMicros = 10_000
	self, node, store := strconv.Itoa(os.Getpid()), os.Getenv("NODE_PID"), os.Getenv("STORE_PID")
	for _, path := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		data, err := os.ReadFile(path)
		if err != nil {
			continue // the process has ended
		}
		stat := string(data)
		pid, _, _ := strings.Cut(stat, " ")
		fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
		var used float64
		for _, ticks := range fields[11:15] { // utime, stime, cutime, cstime
			used += must(strconv.ParseFloat(ticks, 64)) * tickMicros
		}
		parent := fields[1]
		switch {
		case pid == self:
			c.client += used
		case pid == node:
			c.node += used
		case pid == store || parent == store:
			c.store += used
		}
	}
	return c
}

func (c cpu) perJob(before cpu, n int) result {
	client := (c.client - before.client) / float64(n)
	node := (c.node - before.node) / float64(n)
	store := (c.store - before.store) / float64(n)
	return result{"total": round(client + node + store), "process": round(client), "node": round(node), "store": round(store)}
}

// finish waits until the store records every completion, and returns the figures of the time since start.
func (r *recorder) finish(p peer, start time.Time, before cpu) result {
	total := r.wait(p).Sub(start)
	cost := readCPU().perJob(before, len(r.seen))
	figures := r.summary()
	figures["seconds"] = seconds(total)
	figures["jobs_per_second"] = round(float64(len(r.seen)) / total.Seconds())
	figures["cpu_us_per_job"] = cost
	return figures
}

func round(x float64) float64 { return math.Round(x*10) / 10 }
