package job

// OnConflict says what a submit does to a job that already holds its unique key.
type OnConflict string

// The policies.
const (
	Keep    OnConflict = "keep"    // leave the job alone
	Replace OnConflict = "replace" // give it the new payload and run time, which with a delay is a debounce
)

// Uniqueness merges a submit into a job of the same tenant, kind and Key that has not yet started.
type Uniqueness struct {
	Key string `json:"key"`
	// OnConflict defaults to Keep. It belongs to a request, so a stored job does not show it.
	OnConflict OnConflict `json:"on_conflict,omitempty"`
}

// Unique makes no new job while one of the same tenant, kind and key has not yet started.
// The submit then answers with that job, and Duplicate set.
func Unique(key string, onConflict OnConflict) Option {
	return option(func(s *Spec) { s.Unique = &Uniqueness{Key: s.nonEmpty("unique.key", key), OnConflict: onConflict} })
}

// Serial runs the tenant's jobs of this name one at a time, in the order they were submitted.
func Serial(name string) Option {
	return option(func(s *Spec) { s.Serial = s.nonEmpty("serial", name) })
}
