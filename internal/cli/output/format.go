package output

import (
	"fmt"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/ninesharp/ninesharp/api/job"
)

// TimeLayout is one that the flags read back.
const TimeLayout = "2006-01-02 15:04:05Z07:00"

const day = 24 * time.Hour

// Count writes "1 job" or "50,000 jobs".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, noun)
}

// Duration writes a duration exactly, without units that are zero: 1h, 2d12h, 1.5s.
func Duration[D ~int64](duration D) string {
	units := []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}}
	text := ""
	left := time.Duration(duration)
	for _, unit := range units {
		if left >= unit.size {
			text += fmt.Sprintf("%d%s", left/unit.size, unit.name)
			left %= unit.size
		}
	}
	if left > 0 || text == "" {
		text += left.String()
	}
	return text
}

// RoundedDuration writes a duration in two units at most.
func RoundedDuration(d time.Duration) string {
	switch {
	case d >= day:
		return Duration(d.Round(time.Hour))
	case d >= time.Hour:
		return Duration(d.Round(time.Minute))
	}
	return Duration(d.Round(time.Second))
}

// RelativeTime writes "in 5m", "3h ago" or "now", and nothing for the zero time.
func RelativeTime(t job.Time) string {
	until := time.Until(t.Time)
	switch {
	case t.IsZero():
		return ""
	case until.Abs() < time.Second:
		return "now"
	case until > 0:
		return "in " + RoundedDuration(until)
	}
	return RoundedDuration(-until) + " ago"
}

// TimeIn writes a time on a zone's clocks and relative to now, and nothing for the zero time.
func TimeIn(t job.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	return t.In(zone).Format(TimeLayout) + " (" + RelativeTime(t) + ")"
}

// LocalTime is TimeIn for this machine's zone.
func LocalTime(t job.Time) string { return TimeIn(t, time.Local) }
