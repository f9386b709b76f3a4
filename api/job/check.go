package job

// CheckReport is what a check of the store found.
type CheckReport struct {
	// Jobs is about how many it looked at.
	Jobs int64 `json:"jobs"`
	// Problems counts all that it found, and Repaired those that it put right.
	Problems int64 `json:"problems"`
	Repaired int64 `json:"repaired"`
	// Findings has the first 1,000 problems.
	Findings []Finding `json:"findings"`
}

// Finding is one thing that is wrong in the store.
type Finding struct {
	Shard    int    `json:"shard"`
	Problem  string `json:"problem"`
	Repaired bool   `json:"repaired"`
}
