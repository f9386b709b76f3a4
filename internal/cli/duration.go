package cli

import (
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// duration is a flag that takes what the API takes: 250ms, 30d, "15 minutes" or PT15M.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := job.ParseDuration(string(text))
	*d = duration(parsed)
	return err
}

func (d duration) String() string { return time.Duration(d).String() }
