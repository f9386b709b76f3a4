//go:build unix && !linux

package runner

import (
	"os"
	"syscall"
)

// family is a command's process group.
type family struct{ leader int }

func newFamily(leader *os.Process, _ string) *family { return &family{leader.Pid} }

// signal signals the members that are alive, and reports whether there were any.
func (f *family) signal(signal syscall.Signal) bool { return syscall.Kill(-f.leader, signal) == nil }
