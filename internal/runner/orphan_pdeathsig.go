//go:build linux || freebsd

package runner

import "syscall"

// dieWithParent keeps a killed worker's command from running beside the job's next attempt.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
