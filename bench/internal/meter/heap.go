package meter

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// Heap tracks the largest live heap that any garbage collection finds.
// It uses no timer, which would add to the processor time of an idle node.
type Heap struct {
	excluded atomic.Int64

	mu      sync.Mutex
	peak    int64
	stopped bool
}

// WatchHeap starts tracking, until Stop.
func WatchHeap() *Heap {
	h := new(Heap)
	h.sample()
	return h
}

// Exclude leaves bytes out of the peak from now on. It is for the benchmark's own records, which must stay alive until Stop.
func (h *Heap) Exclude(bytes int64) { h.excluded.Add(bytes) }

// Peak stops tracking and returns the peak. It first collects once more, since a short run may have seen no collection.
func (h *Heap) Peak() int64 {
	runtime.GC()
	h.sample()
	h.Stop()
	return h.peak
}

// Stop stops tracking. Calling it again changes nothing.
func (h *Heap) Stop() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopped = true
}

// sample reads the latest collection's figure, and arranges to be called again after the next one.
func (h *Heap) sample() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	live := int64(samples[0].Value.Uint64())

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped {
		return
	}
	h.peak = max(h.peak, live-h.excluded.Load())
	garbage := new(*byte)
	runtime.AddCleanup(garbage, (*Heap).sample, h)
}
