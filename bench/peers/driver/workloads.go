package main

import (
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	callers     = 64
	bulkSize    = 1000
	bulkCallers = 4
	spikeWork   = 200 * time.Millisecond

	// exitOverran asks compare for another try with more time to load.
	exitOverran = 75
)

func spike(p peer) result { return allAtOnce(p, jobCount(20_000), spikeWork) }
func burst(p peer) result { return allAtOnce(p, jobCount(100_000), 0) }

func allAtOnce(p peer, n int, sleep time.Duration) result {
	t := dueInstant(time.Duration(n*setting("LOAD_US")) * time.Microsecond)
	start := time.Now()
	load(p, n, func(int) time.Time { return t })
	loading := time.Since(start)
	r := drain(p, n, t, sleep)
	r["load_seconds"] = seconds(loading)
	return r
}

func cron(p peer) result {
	entries := make([]job, jobCount(20_000))
	t := dueInstant(time.Second)
	for i := range entries {
		entries[i] = newJob(i, t)
	}
	p.addRecurring(entries, t)
	return drain(p, len(entries), t, spikeWork)
}

// dueInstant picks when the jobs fall due: a whole second that leaves time to load them and start the workers.
func dueInstant(loading time.Duration) time.Time {
	return time.Now().Add(loading + millis("HEAD_START_MS") + time.Second).Truncate(time.Second)
}

// drain starts the workers HEAD_START_MS before t and waits until the store records n completions.
func drain(p peer, n int, t time.Time, sleep time.Duration) result {
	wait := time.Until(t) - millis("HEAD_START_MS")
	if wait < 0 {
		log.Printf("loading overran by %v", -wait)
		os.Exit(exitOverran)
	}
	time.Sleep(wait)
	before := readCPU()
	rec := startWorkers(p, n, sleep)
	total := rec.wait(p).Sub(t)
	cost := readCPU().perJob(before, n)
	r := rec.summary()
	r["seconds"] = seconds(total)
	r["jobs_per_second"] = round(float64(n) / total.Seconds())
	r["cpu_us_per_job"] = result{
		"total": round(cost.client + cost.store), "process": round(cost.client), "store": round(cost.store),
	}
	return r
}

func precision(p peer) result {
	const gap = 2 * time.Millisecond
	n := jobCount(5000)
	rec := startWorkers(p, n, 0)
	start := time.Now().Add(time.Second)
	for i := range n {
		at := start.Add(time.Duration(i) * gap)
		time.Sleep(time.Until(at))
		go p.add(newJob(i, at.Add(millis("AHEAD_MS"))))
	}
	rec.wait(p)
	return rec.summary()
}

func enqueue(p peer) result {
	var count atomic.Int64
	start := time.Now()
	parallel(callers, func() {
		for time.Since(start) < 2*time.Second {
			id := int(count.Add(1))
			p.add(newJob(id, later(id)))
		}
	})
	r := result{"single_per_second": int(float64(count.Load()) / time.Since(start).Seconds())}
	if _, ok := p.(bulkAdder); ok {
		n := jobCount(50_000)
		start = time.Now()
		load(p, n, later)
		r["batch_per_second"] = int(float64(n) / time.Since(start).Seconds())
	}
	return r
}

func memory(p peer) result {
	n := jobCount(200_000)
	before := p.storeBytes()
	load(p, n, later)
	time.Sleep(time.Second)
	return result{"jobs": n, "bytes_per_waiting_job": round(float64(p.storeBytes()-before) / float64(n))}
}

// later spreads due times out, starting an hour from now.
func later(id int) time.Time {
	return time.Now().Add(time.Hour + time.Duration(id)*100*time.Millisecond)
}

// load enqueues n jobs the fastest way the peer offers.
func load(p peer, n int, due func(id int) time.Time) {
	var next atomic.Int64
	bulk, ok := p.(bulkAdder)
	if !ok {
		parallel(callers, func() {
			for {
				id := int(next.Add(1)) - 1
				if id >= n {
					return
				}
				p.add(newJob(id, due(id)))
			}
		})
		return
	}
	parallel(bulkCallers, func() {
		for {
			first := int(next.Add(bulkSize)) - bulkSize
			if first >= n {
				return
			}
			jobs := make([]job, 0, bulkSize)
			for id := first; id < min(first+bulkSize, n); id++ {
				jobs = append(jobs, newJob(id, due(id)))
			}
			bulk.addBulk(jobs)
		}
	})
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

func parallel(n int, f func()) {
	var wg sync.WaitGroup
	for range n {
		wg.Go(f)
	}
	wg.Wait()
}
