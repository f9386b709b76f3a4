package cron

import (
	"math/bits"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// Dates and their weekdays repeat every 400 years, so what does not match in that time never will.
	calendarCycle = 146_097 * secondsPerDay

	everyWeek set = 1 | 1<<7 | 1<<14 | 1<<21 | 1<<28
)

// set holds numbers below 64, one in each bit.
type set uint64

func (s set) has(n int) bool { return s>>n&1 != 0 }

// from returns the least member that is n or more, or 64 if there is none.
func (s set) from(n int) int { return bits.TrailingZeros64(uint64(s >> n << n)) }

// pattern is the clock readings that an expression matches. It knows nothing of zones:
// a reading is counted in seconds from when that clock showed the start of 1970.
type pattern struct {
	seconds, minutes, hours, months set

	// A day matches if any of these four has it.
	days     set
	lastDay  bool
	weeks    [7]set // for each weekday, the days since its first in the month
	lastWeek set    // of weekdays

	// wallClock is whether it names times of day, which the policies for gaps and repeats apply to.
	wallClock bool
}

// first returns the first matching reading in [from, to).
func (p *pattern) first(from, to int64) (int64, bool) {
	for from < to {
		date := time.Unix(from, 0).UTC()
		year, month, today := date.Date()
		clock := mod(from, secondsPerDay)
		midnight, length := from-clock, daysIn(year, month)

		day := length + 1
		if p.months.has(int(month)) {
			firstWeekday := (int(date.Weekday()) - (today - 1) + 35) % 7
			day = min(day, p.daysOf(length, firstWeekday).from(today))
		}
		if day > today {
			from = midnight + int64(day-today)*secondsPerDay
		} else if clock, ok := p.timeOfDay(int(clock)); ok {
			return midnight + int64(clock), midnight+int64(clock) < to
		} else {
			from = midnight + secondsPerDay
		}
	}
	return 0, false
}

// daysOf returns the matching days of a month, and perhaps some past its end.
func (p *pattern) daysOf(length, firstWeekday int) set {
	days := p.days
	if p.lastDay {
		days |= 1 << length
	}
	for weekday, weeks := range p.weeks {
		first := 1 + (weekday-firstWeekday+7)%7
		days |= weeks << first
		if p.lastWeek.has(weekday) {
			days |= 1 << (length - (length-first)%7)
		}
	}
	return days
}

// timeOfDay returns the first matching second of a day that is from or later.
func (p *pattern) timeOfDay(from int) (int, bool) {
	hour, minute, second := from/3600, from/60%60, from%60
	if p.seconds.from(second) > 59 {
		minute, second = minute+1, 0
	}
	if p.minutes.from(minute) > 59 {
		hour, minute, second = hour+1, 0, 0
	}
	if !p.hours.has(hour) {
		hour, minute, second = p.hours.from(hour), 0, 0
	}
	if !p.minutes.has(minute) {
		minute, second = p.minutes.from(minute), 0
	}
	return hour*3600 + minute*60 + p.seconds.from(second), hour < 24
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}
