package runner

import "syscall"

// newProcessGroup keeps Ctrl-C at the console from reaching the command.
func newProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
