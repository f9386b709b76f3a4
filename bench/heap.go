package bench

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// heapWatch keeps the most that any garbage collection found alive. It has no
// timer, which would count towards the processor time of an idle node.
type heapWatch struct {
	own atomic.Int64 // bytes in the bench's arrays, which are left out

	mu      sync.Mutex
	peak    int64
	stopped bool
}

func watchHeap() *heapWatch {
	h := new(heapWatch)
	h.sample()
	return h
}

// sample reads the latest collection's figure, and has the next collection call it again.
func (h *heapWatch) sample() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.stopped {
		h.peak = max(h.peak, int64(live[0].Value.Uint64())-h.own.Load()) //nolint:gosec // no heap is that large
		runtime.AddCleanup(new(*byte), (*heapWatch).sample, h)
	}
}

// finish collects once more, since a short run may have seen no collection, and returns the peak.
func (h *heapWatch) finish() int64 {
	runtime.GC()
	h.sample()
	return h.stop()
}

func (h *heapWatch) stop() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = true
	return h.peak
}
