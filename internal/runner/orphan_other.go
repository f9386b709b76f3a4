//go:build unix && !linux && !freebsd

package runner

import "syscall"

// dieWithParent does nothing: these systems have no parent-death signal.
func dieWithParent(*syscall.SysProcAttr) {}
