package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// bounds are in seconds.
var bounds = [...]float64{0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600}

// histogram can observe a whole batch of jobs in one call, which prometheus.Histogram cannot.
type histogram struct {
	buckets [len(bounds) + 1]uint64
	sum     float64
}

func (h *histogram) observe(d time.Duration, jobs int) {
	seconds := d.Seconds()
	bucket, _ := slices.BinarySearch(bounds[:], seconds)
	h.buckets[bucket] += uint64(jobs)
	h.sum += seconds * float64(jobs)
}

func (h *histogram) metric(desc *prometheus.Desc, labels ...string) prometheus.Metric {
	cumulative := make(map[float64]uint64, len(bounds))
	var count uint64
	for i, bound := range bounds {
		count += h.buckets[i]
		cumulative[bound] = count
	}
	return prometheus.MustNewConstHistogram(desc, count+h.buckets[len(bounds)], h.sum, cumulative, labels...)
}
