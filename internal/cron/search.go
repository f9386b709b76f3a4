package cron

import (
	"math"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// longestChange is more than any zone's clocks have moved at once, which is a day.
const longestChange = 26 * 60 * 60

// period is a range of Unix time, [start, end), in which a zone keeps one offset from UTC.
type period struct{ start, end, offset int64 }

// reading returns what the zone's clocks show at an instant of the period.
func (p period) reading(instant int64) int64 { return instant + p.offset }

// periodFrom returns the period that runs from start. The next one may have the same offset.
func periodFrom(start int64, zone *time.Location) period {
	t := time.Unix(start, 0).In(zone)
	_, offset := t.Zone()
	p := period{start: start, offset: int64(offset)}
	// Beyond a zone's table of changes, ZoneBounds has two flaws. Its start can lie
	// before the last change, so that is not used. And it ends a leap year a day early.
	_, end := t.ZoneBounds()
	switch {
	case end.After(t):
		p.end = end.Unix()
	case end.IsZero(): // the offset never changes again
		p.end = math.MaxInt64 / 2
	default: // t is in that last day of a leap year
		p.end = start - mod(start, secondsPerDay) + secondsPerDay
	}
	return p
}

// search returns the first occasion at or after from, in Unix time.
//
// It goes period by period, because within one a later reading is a later instant.
// It starts a little before from, to see any recent change whose gap or repeat still matters.
func (r *Rule) search(from int64) (int64, bool) {
	gap, repeat := job.GapSkip, job.RepeatBoth // a rule such as */5 * * * * follows elapsed time
	if r.pattern.wallClock {
		gap, repeat = r.normal.DSTGap, r.normal.DSTRepeat
	}
	horizon := max(from, epoch) + calendarCycle
	p := periodFrom(from-longestChange, r.zone)
	firstUnshown := p.reading(p.start) // earlier periods have shown no reading from here on
	for {
		// A match among the readings that the clocks jumped over fires at the jump.
		if gap == job.GapShift && p.start >= from {
			if _, ok := r.pattern.firstMatch(firstUnshown, p.reading(p.start)); ok {
				return p.start, true
			}
		}

		low := p.reading(max(p.start, from))
		high := p.reading(min(p.end, horizon))
		if repeat == job.RepeatFirst {
			low = max(low, firstUnshown)
		}
		if reading, ok := r.pattern.firstMatch(low, high); ok {
			firesLater := repeat == job.RepeatLast && r.showsAgain(reading, p)
			if !firesLater {
				return reading - p.offset, true
			}
		}

		if p.end >= horizon {
			return 0, false
		}
		firstUnshown = max(firstUnshown, p.reading(p.end))
		p = periodFrom(p.end, r.zone)
	}
}

// showsAgain reports whether the clocks go back after p far enough to repeat one of its readings, and so all its later ones.
func (r *Rule) showsAgain(reading int64, p period) bool {
	limit := reading - p.offset + longestChange
	for p.end < limit {
		p = periodFrom(p.end, r.zone)
		if p.reading(p.start) <= reading {
			return true
		}
	}
	return false
}
