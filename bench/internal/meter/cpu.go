// Package meter reads how much processor time and heap a benchmark uses.
package meter

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"
)

// CPU is user plus system time, of this process and of its Redis.
type CPU struct {
	Process, Redis time.Duration
	// Known is false on a system without Linux's /proc.
	Known bool
}

// ReadCPU returns the time used so far. A redisPID of 0 means that Redis runs inside this process.
func ReadCPU(redisPID int) CPU {
	var cpu CPU
	cpu.Process, cpu.Known = processCPU(os.Getpid())
	if cpu.Known && redisPID != 0 {
		cpu.Redis, cpu.Known = processCPU(redisPID)
	}
	return cpu
}

// Sub returns the time used since an earlier reading.
func (c CPU) Sub(earlier CPU) CPU {
	return CPU{Process: c.Process - earlier.Process, Redis: c.Redis - earlier.Redis, Known: c.Known && earlier.Known}
}

// processCPU includes children that have ended, such as Redis's rewrite of its append-only file.
func processCPU(pid int) (used time.Duration, ok bool) {
	const tick = 10 * time.Millisecond // USER_HZ
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, false
	}
	// The fields are counted from after the program's name, which is in brackets and may hold spaces.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 15 {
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
