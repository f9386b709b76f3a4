package job

// Priority orders the due jobs of a queue. When all three are backed up, they start 16 : 4 : 1.
type Priority string

// The priorities.
const (
	High   Priority = "high"
	Normal Priority = "normal"
	Low    Priority = "low"
)
