package store

import (
	"fmt"
	"strings"
	"time"
)

// SetRedisClockOff makes the store's scripts see a time that differs from this process's. Nothing may be using the store.
func (s *Store) SetRedisClockOff(by time.Duration) (err error) {
	shifted := fmt.Sprintf("redis.call('TIME'); time[1] = time[1] + %d", int(by.Seconds()))
	s.scripts, err = compile(func(source string) string {
		return strings.Replace(source, "local time = redis.call('TIME')", "local time = "+shifted, 1)
	})
	return err
}
