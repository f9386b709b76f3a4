package bench

import (
	"fmt"
	"math"
)

// Result is what one run measured.
type Result struct {
	Scenario string `json:"scenario"`
	// Redis describes the store. Without RealRedis it is miniredis, and the timings mean little.
	Redis     string `json:"redis"`
	RealRedis bool   `json:"real_redis"`
	Fsync     string `json:"fsync"`

	Jobs        int     `json:"jobs"`
	Workers     int     `json:"workers"`
	WorkSeconds float64 `json:"work_seconds"`
	Pools       int     `json:"pools"`
	Nodes       int     `json:"nodes"`
	Tenants     int     `json:"tenants"`
	Shards      int     `json:"shards"`

	// Completed jobs both ran and are recorded by Redis as succeeded. The rest are Lost.
	Completed int `json:"completed"`
	Lost      int `json:"lost"`
	// Duplicates, Early and Altered count runs: beyond a job's first, before
	// its time, and with a payload other than was sent.
	Duplicates int `json:"duplicates"`
	Early      int `json:"early"`
	Altered    int `json:"altered"`

	// Seconds runs from the instant the jobs are due until Redis has recorded the last one as finished.
	Seconds float64 `json:"seconds"`
	// IdealSeconds is what the slots would need if scheduling took no time.
	IdealSeconds  float64 `json:"ideal_seconds"`
	JobsPerSecond float64 `json:"jobs_per_second"`
	// LoadSeconds is how long submitting took, which is no part of Seconds.
	LoadSeconds float64  `json:"load_seconds"`
	Lateness    Lateness `json:"lateness_ms"`
	// CPU is nil on systems without Linux's /proc.
	CPU *CPU `json:"cpu_us_per_job"`
}

// Lateness is how long after their time jobs started, in milliseconds.
type Lateness struct {
	Min float64 `json:"min"`
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// CPU is user plus system time during the timed part, in microseconds per job.
type CPU struct {
	Total float64 `json:"total"`
	// Process covers the nodes, NATS and the workers, and miniredis if that is the store.
	Process float64 `json:"process"`
	Redis   float64 `json:"redis"`
}

// Broken describes each promise that the run broke.
func (r Result) Broken() []string {
	var broken []string
	for _, p := range []struct {
		count int
		what  string
	}{
		{r.Lost, "lost"},
		{r.Duplicates, "run again"},
		{r.Early, "started early"},
		{r.Altered, "with an altered payload"},
	} {
		if p.count > 0 {
			broken = append(broken, fmt.Sprintf("%d %s", p.count, p.what))
		}
	}
	return broken
}

func round(x float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round(x*scale) / scale
}
