package cron

import (
	"math"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// longestChange is more than any zone's clocks have moved at once, which is a day.
const longestChange = 26 * 60 * 60

// period is a stretch of Unix time, [start, end), in which a zone's clocks run evenly.
type period struct{ start, end, offset int64 }

// periodFrom returns the period that runs from start. The next one may have the same offset.
func periodFrom(start int64, zone *time.Location) period {
	t := time.Unix(start, 0).In(zone)
	_, offset := t.Zone()
	p := period{start: start, end: math.MaxInt64 / 2, offset: int64(offset)}
	// Past a zone's table of changes, ZoneBounds can put the start before the last of them, so that is not used.
	// It also ends a leap year a day early, even when asked about that day.
	if _, end := t.ZoneBounds(); end.After(t) {
		p.end = end.Unix()
	} else if !end.IsZero() {
		p.end = start - mod(start, secondsPerDay) + secondsPerDay
	}
	return p
}

// search returns the first occasion at or after from, in Unix time. It goes period by period, as within one
// readings and instants are in the same order, and starts early enough to see a change that from lies just behind.
func (r *Rule) search(from int64) (int64, bool) {
	gap, repeat := job.GapSkip, job.RepeatBoth
	if r.pattern.wallClock {
		gap, repeat = r.normal.DSTGap, r.normal.DSTRepeat
	}
	horizon := max(from, epoch) + calendarCycle
	p := periodFrom(from-longestChange, r.zone)
	unseen := p.start + p.offset // the clocks have shown no reading from here on
	for {
		if gap == job.GapShift && p.start >= from {
			if _, ok := r.pattern.first(unseen, p.start+p.offset); ok {
				return p.start, true
			}
		}
		low, high := max(p.start, from)+p.offset, min(p.end, horizon)+p.offset
		if repeat == job.RepeatFirst {
			low = max(low, unseen)
		}
		reading, ok := r.pattern.first(low, high)
		if ok && (repeat != job.RepeatLast || !r.returnsTo(reading, p)) {
			return reading - p.offset, true
		}
		if p.end >= horizon {
			return 0, false
		}
		unseen, p = max(unseen, p.end+p.offset), periodFrom(p.end, r.zone)
	}
}

// returnsTo reports whether the clocks go back, after p, to one of its readings, and so to all its later ones.
func (r *Rule) returnsTo(reading int64, p period) bool {
	for limit := reading - p.offset + longestChange; p.end < limit; {
		if p = periodFrom(p.end, r.zone); p.start+p.offset <= reading {
			return true
		}
	}
	return false
}
