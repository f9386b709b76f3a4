package admin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/input"
)

// timeLayout is one that the flags read back.
const timeLayout = "2006-01-02 15:04:05Z07:00"

// errorWidth is the most that an error takes of a table's row.
const errorWidth = 60

func digits[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// quantity writes "1 job" or "50,000 jobs".
func quantity[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, noun)
}

// span writes a duration exactly, without units that are zero: 1h, 2d12h, 1.5s.
func span(d job.Duration) string {
	text, left := "", time.Duration(d)
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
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

// roughly writes a duration in two units at most.
func roughly(d time.Duration) string {
	unit := time.Second
	if d >= 24*time.Hour {
		unit = time.Hour
	} else if d >= time.Hour {
		unit = time.Minute
	}
	return span(job.Duration(d.Round(unit)))
}

// relative writes "in 5m", "3h ago" or "now", and nothing for the zero time.
func relative(t job.Time) string {
	switch d := time.Until(t.Time); {
	case t.IsZero():
		return ""
	case d.Abs() < time.Second:
		return "now"
	case d > 0:
		return "in " + roughly(d)
	default:
		return roughly(-d) + " ago"
	}
}

// moment writes a time on a zone's clocks and relative to now, and nothing for the zero time.
func moment(t job.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	return t.In(zone).Format(timeLayout) + " (" + relative(t) + ")"
}

// zoneOf falls back on UTC for a zone that the node knows and this program does not.
func zoneOf(name string) *time.Location {
	zone, _ := input.LoadZone(name)
	return cmp.Or(zone, time.UTC)
}

// optional writes a value that may be missing.
func optional[T any](value *T, write func(T) string) string {
	if value == nil {
		return ""
	}
	return write(*value)
}

// jsonText writes users' JSON so that it can be copied, and nothing for null.
func jsonText(data []byte) string {
	if string(data) == "null" {
		return ""
	}
	return output.EscapeJSON(data)
}

func labelsText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, ", ")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
