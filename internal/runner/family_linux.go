package runner

import (
	"os"
	"slices"
	"syscall"

	"github.com/prometheus/procfs"
)

// family is the processes that one run of a command has started, in whatever group or session they now are.
type family struct {
	leader int
	// marker is an environment variable that only they have. It finds those whose parent has exited.
	marker string
	// startTimes tells a member from a later process with the same id.
	startTimes map[int]uint64
}

func newFamily(leader *os.Process, marker string) *family {
	return &family{leader: leader.Pid, marker: marker, startTimes: map[int]uint64{}}
}

// signal signals the members that are alive, and reports whether there were any.
func (f *family) signal(signal syscall.Signal) bool {
	members, err := f.members()
	if err != nil { // /proc is not mounted
		return syscall.Kill(-f.leader, signal) == nil
	}
	for _, pid := range members {
		_ = syscall.Kill(pid, signal) // fails if it has just ended, or has become another user's
	}
	return len(members) > 0
}

func (f *family) members() ([]int, error) {
	processes, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var members []int
	children := map[int][]procfs.ProcStat{}
	join := func(stat procfs.ProcStat) {
		f.startTimes[stat.PID] = stat.Starttime
		members = append(members, stat.PID)
	}
	for _, process := range processes {
		stat, err := process.Stat()
		switch {
		case err != nil || stat.State == "Z": // it has ended
		case stat.Session == f.leader || f.isKnown(stat) || f.isMarked(process):
			join(stat)
		default:
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	for visited := 0; visited != len(members); visited++ { // the list grows
		for _, child := range children[members[visited]] {
			join(child)
		}
	}
	return members, nil
}

func (f *family) isMarked(process procfs.Proc) bool {
	variables, _ := process.Environ() // another user's cannot be read, and cannot be signalled either
	return slices.Contains(variables, f.marker)
}

func (f *family) isKnown(stat procfs.ProcStat) bool {
	startTime, found := f.startTimes[stat.PID]
	return found && startTime == stat.Starttime
}
