//go:build unix

package runner

import (
	"os"
	"syscall"
	"time"
)

// newProcessGroup gives a command a session of its own. Ctrl-C at the terminal then reaches
// only the worker, and a command that asks the terminal for a password fails rather than hangs.
func newProcessGroup() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	dieWithParent(attr)
	return attr
}

func terminateGroup(leader *os.Process) error {
	return syscall.Kill(-leader.Pid, syscall.SIGTERM)
}

// killGroup gives whatever outlived the leader until the deadline to exit.
func killGroup(leader *os.Process, deadline time.Time) {
	for syscall.Kill(-leader.Pid, 0) == nil {
		if time.Now().After(deadline) {
			_ = syscall.Kill(-leader.Pid, syscall.SIGKILL) // fails only if the group has just ended
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
