package runner

import (
	"os"
	"syscall"
	"time"
)

// newProcessGroup keeps Ctrl-C at the console from reaching the command.
func newProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminateGroup ends the command itself at once, since Windows has no SIGTERM.
func terminateGroup(leader *os.Process) error { return leader.Kill() }

func killGroup(*os.Process, time.Time) {}
