package job

// Cause is a group of dead jobs of one kind, whose last errors differ only in numbers, addresses and quoted text.
type Cause struct {
	// Cause names the group in a Filter.
	Cause string `json:"cause"`
	Count int64  `json:"count"`
	Kind  string `json:"kind"`
	// Job is one of the group's newest jobs. Error and DiedAt describe that job.
	Job    int64  `json:"job"`
	Error  string `json:"error"`
	DiedAt Time   `json:"died_at"`
}
