package main

import (
	"log"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	callers     = 64
	bulkSize    = 1000
	bulkCallers = 4
	tenants     = 1000
	warmUp      = time.Second
	spikeWork   = 200 * time.Millisecond

	// exitOverran asks compare for another try with more time to load.
	exitOverran = 75
)

func spike(p peer) result { return allAtOnce(p, jobCount(20_000), spikeWork, newJob) }

// burst first stores as many jobs for later as WAITING says, to show what they cost.
func burst(p peer) result {
	load(p, setting("WAITING"), later)
	return allAtOnce(p, jobCount(100_000), 0, newJob)
}

// mixed is a burst from many tenants, with run times scattered over a second.
func mixed(p peer) result {
	return allAtOnce(p, jobCount(100_000), 0, func(id int, t time.Time) job {
		return newTenantJob(id, t.Add(time.Duration(id*7919%1000)*time.Millisecond))
	})
}

// newTenantJob gives a job one of the tenants, of which the nth has about 1/n of the first's share.
func newTenantJob(id int, due time.Time) job {
	j := newJob(id, due)
	_, fraction := math.Modf(float64(id) * math.Phi) // evenly spread, and the same in every run
	j.tenant = int(math.Pow(tenants+1, fraction))
	return j
}

func allAtOnce(p peer, n int, sleep time.Duration, build func(id int, due time.Time) job) result {
	t := dueInstant(time.Duration(n*setting("LOAD_US")) * time.Microsecond)
	start := time.Now()
	load(p, n, func(id int) job { return build(id, t) })
	loading := time.Since(start)
	r := drain(p, n, t, sleep)
	r["load_seconds"] = seconds(loading)
	return r
}

func cron(p peer) result {
	entries := make([]job, jobCount(20_000))
	t := dueInstant(time.Duration(len(entries)*setting("LOAD_US")) * time.Microsecond)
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
	return startWorkers(p, n, sleep).finish(p, t, before)
}

func flow(p peer) result        { return submitAndRun(p, newJob) }
func flowTenants(p peer) result { return submitAndRun(p, newTenantJob) }

// submitAndRun has many callers submit single jobs, to run now, while the workers run them.
func submitAndRun(p peer, build func(id int, due time.Time) job) result {
	n := jobCount(50_000)
	rec := startWorkers(p, n, 0)
	time.Sleep(warmUp)
	before, start := readCPU(), time.Now()
	addSingly(p, n, func(id int) job { return build(id, time.Now()) })
	return rec.finish(p, start, before)
}

func steady(p peer) result {
	const gap = 2 * time.Millisecond
	n := jobCount(15_000)
	rec := startWorkers(p, n, 0)
	time.Sleep(warmUp)
	before, start := readCPU(), time.Now()
	for i := range n {
		at := start.Add(time.Duration(i) * gap)
		time.Sleep(time.Until(at))
		go p.add(newJob(i, at.Add(millis("AHEAD_MS"))))
	}
	return rec.finish(p, start, before)
}

func enqueue(p peer) result {
	var count atomic.Int64
	start := time.Now()
	parallel(callers, func() {
		for time.Since(start) < 2*time.Second {
			id := int(count.Add(1))
			p.add(later(id))
		}
	})
	r := result{"single_per_second": int(float64(count.Load()) / time.Since(start).Seconds())}
	if _, ok := p.(bulkAdder); ok {
		n := jobCount(200_000)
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

// later returns a job for later. Due times are spread out, starting an hour from now.
func later(id int) job {
	return newJob(id, time.Now().Add(time.Hour+time.Duration(id)*100*time.Millisecond))
}

func addSingly(p peer, n int, build func(id int) job) {
	var next atomic.Int64
	parallel(callers, func() {
		for {
			id := int(next.Add(1)) - 1
			if id >= n {
				return
			}
			p.add(build(id))
		}
	})
}

// load enqueues n jobs the fastest way the peer offers.
func load(p peer, n int, build func(id int) job) {
	bulk, ok := p.(bulkAdder)
	if !ok {
		addSingly(p, n, build)
		return
	}
	var next atomic.Int64
	parallel(bulkCallers, func() {
		for {
			first := int(next.Add(bulkSize)) - bulkSize
			if first >= n {
				return
			}
			jobs := make([]job, 0, bulkSize)
			for id := first; id < min(first+bulkSize, n); id++ {
				jobs = append(jobs, build(id))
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
