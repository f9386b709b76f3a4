package api

import (
	"math"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
)

const (
	minRate  = 1e-6 // about one job in twelve days
	maxRate  = 1e6
	maxBurst = 1e6
)

// readSetting reads a field of a PATCH, in which null clears the value.
func readSetting[T any](v input.Value, value func(input.Value) T) job.Setting[T] {
	switch {
	case v.Null():
		return job.Clear[T]()
	case v.Given():
		return job.Set(value(v))
	}
	return job.Setting[T]{}
}

func intBetween(low, high int64) func(input.Value) int {
	return func(v input.Value) int { return int(v.Int(low, high)) }
}

func readRate(v input.Value) float64 {
	rate := v.Number(0, maxRate)
	if rate < minRate {
		v.Refuse("expected jobs a second, at least %f; use paused to start none, or null for no limit", minRate)
	}
	return rate
}

func readQueueChange(o input.Object) job.QueueChange {
	return job.QueueChange{
		Rate:   readSetting(o.Get("rate"), readRate),
		Burst:  readSetting(o.Get("burst"), intBetween(1, maxBurst)),
		Paused: readSetting(o.Get("paused"), input.Value.Bool),
	}
}

func readTenantChange(o input.Object) job.TenantChange {
	shared := readQueueChange(o)
	return job.TenantChange{
		Rate:       shared.Rate,
		Burst:      shared.Burst,
		Paused:     shared.Paused,
		MaxRunning: readSetting(o.Get("max_running"), intBetween(0, math.MaxInt32)),
		Weight:     readSetting(o.Get("weight"), intBetween(1, 1000)),
		MaxWaiting: readSetting(o.Get("max_waiting"), intBetween(0, math.MaxInt32)),
	}
}
