//go:build unix

package runner

import "syscall"

// newProcessGroup gives a command a session of its own. Ctrl-C at the terminal then reaches
// only the worker, and a command that asks the terminal for a password fails rather than hangs.
func newProcessGroup() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	dieWithParent(attr)
	return attr
}
