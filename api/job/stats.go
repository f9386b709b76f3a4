package job

// Counts are the exact numbers of jobs now kept, by state.
type Counts struct {
	Waiting int64 `json:"waiting"`
	// Due is the part of Waiting whose time has come.
	Due       int64 `json:"due"`
	Running   int64 `json:"running"`
	Succeeded int64 `json:"succeeded"`
	Dead      int64 `json:"dead"`
	Cancelled int64 `json:"cancelled"`
	Expired   int64 `json:"expired"`
}

// Stats describes a whole deployment.
type Stats struct {
	Jobs Counts `json:"jobs"`
	// OldestDueSeconds is how long the most overdue waiting job has been due.
	OldestDueSeconds float64 `json:"oldest_due_seconds"`
}
