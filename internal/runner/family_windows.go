package runner

import (
	"os"
	"syscall"
)

// family is only the command itself.
type family struct{ leader *os.Process }

func newFamily(leader *os.Process, _ string) *family { return &family{leader} }

// signal ends the command at once, since Windows has no SIGTERM.
func (f *family) signal(syscall.Signal) bool {
	_ = f.leader.Kill() // fails if it has ended
	return false
}
