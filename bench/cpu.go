package bench

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"
)

// cpuTimes is the processor time used so far by this process and by the Redis child.
type cpuTimes struct {
	process, redis time.Duration
	known          bool
}

// readCPU takes a redisPID of 0 to mean that Redis runs inside this process.
func readCPU(redisPID int) cpuTimes {
	var t cpuTimes
	t.process, t.known = processCPU(os.Getpid())
	if t.known && redisPID != 0 {
		t.redis, t.known = processCPU(redisPID)
	}
	return t
}

func (t cpuTimes) perJob(before cpuTimes, jobs int) *CPU {
	if !t.known || !before.known || jobs == 0 {
		return nil
	}
	each := func(d time.Duration) float64 { return round(float64(d.Microseconds())/float64(jobs), 1) }
	process, redis := t.process-before.process, t.redis-before.redis
	return &CPU{Total: each(process + redis), Process: each(process), Redis: each(redis)}
}

// processCPU includes children that have ended, such as Redis's rewrite of its append-only file.
func processCPU(pid int) (used time.Duration, ok bool) {
	const tick = 10 * time.Millisecond // USER_HZ
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The program's name comes in brackets and may hold spaces.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) < 15 {
		return 0, false
	}
	for _, field := range fields[11:15] { // utime, stime, cutime, cstime
		ticks, err := strconv.ParseInt(string(field), 10, 64)
		if err != nil {
			return 0, false
		}
		used += time.Duration(ticks) * tick
	}
	return used, true
}
