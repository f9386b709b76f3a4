//go:build unix

package testbed

import "syscall"

// Freeze stops the server's process until Thaw. Its connections stay open, and new ones are accepted.
func (r *RedisServer) Freeze() { must(r.t, syscall.Kill(r.pid, syscall.SIGSTOP)) }

// Thaw lets a frozen server go on.
func (r *RedisServer) Thaw() { must(r.t, syscall.Kill(r.pid, syscall.SIGCONT)) }
