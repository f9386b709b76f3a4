package testbed

// Freeze skips the test, since Windows has no signal that stops a process.
func (r *RedisServer) Freeze() { r.t.Skip("cannot freeze a process on Windows") }

// Thaw skips the test too.
func (r *RedisServer) Thaw() { r.Freeze() }
