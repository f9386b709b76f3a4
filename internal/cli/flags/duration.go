package flags

import (
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Duration is a flag that takes what the API takes: 250ms, 30d, "15 minutes" or PT15M.
type Duration time.Duration

// UnmarshalText is how kong reads the flag.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := job.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

func (d Duration) String() string { return time.Duration(d).String() }
