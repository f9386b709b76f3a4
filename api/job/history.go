package job

// Span is how far back a History reaches.
type Span string

// The spans. An hour has 60 points of a minute, and a day 96 of a quarter of an hour.
const (
	LastHour Span = "hour"
	LastDay  Span = "day"
)

// History is what all nodes have done lately. It runs a few seconds behind, and lacks the last
// few seconds of a node that was killed.
type History struct {
	Span Span `json:"span"`
	// Step is the length of each point.
	Step Duration `json:"step"`
	// Points has no gaps, and the oldest comes first. The last is still in progress.
	Points []HistoryPoint `json:"points"`
	// Failing holds the kinds of which most attempts failed in the last five minutes, whatever
	// the span. The one with the most failures comes first.
	Failing []FailingKind `json:"failing"`
}

// HistoryPoint counts the attempts that started or ended in one step.
type HistoryPoint struct {
	// At is when the step began.
	At        Time  `json:"at"`
	Started   int64 `json:"started"`
	Succeeded int64 `json:"succeeded"`
	// Failed includes the attempts whose lease expired, and those that left their job dead.
	Failed        int64 `json:"failed"`
	Dead          int64 `json:"dead"`
	ExpiredLeases int64 `json:"expired_leases"`
	// Lateness is zero if nothing started.
	Lateness Lateness `json:"lateness_ms"`
}

// Lateness is how many milliseconds after their run time attempts started. The percentiles
// may be up to an eighth too high.
type Lateness struct {
	P50 int64 `json:"p50"`
	P99 int64 `json:"p99"`
	Max int64 `json:"max"`
}

// FailingKind counts a kind's attempts that ended in the last five minutes.
type FailingKind struct {
	Kind      string `json:"kind"`
	Succeeded int64  `json:"succeeded"`
	Failed    int64  `json:"failed"`
	// Dead is the part of Failed that left a job dead.
	Dead int64 `json:"dead"`
}
