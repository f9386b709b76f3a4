package input

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Horizon is the longest duration, and the furthest that a time may be from now: 100 years.
const Horizon = 36525 * 24 * time.Hour

// Duration reads a length of time up to Horizon, rounded up to a millisecond.
func (v Value) Duration() time.Duration {
	if !v.Given() {
		return 0
	}
	if v.startsWith('{') || v.startsWith('[') {
		v.Refuse(`expected a duration such as "30s", got %s`, v.describe())
		return 0
	}
	d, err := job.ParseDuration(v.text())
	v.Check(err)
	if d > Horizon {
		v.Refuse("expected at most 100 years, got %s", v.describe())
		return 0
	}
	return (d + time.Millisecond - 1).Truncate(time.Millisecond)
}

// Time reads an instant within Horizon of now, as ParseTime does.
func (v Value) Time(zone *time.Location) time.Time {
	if !v.Given() {
		return time.Time{}
	}
	t, err := ParseTime(v.text(), zone)
	v.Check(err)
	if err == nil && time.Until(t).Abs() > Horizon {
		v.Refuse("expected a time within 100 years of now, got %s", v.describe())
	}
	return t
}

// ParseTime reads an RFC 3339 time, also with a space for the T, in lower case, without
// seconds, or with an offset such as +0530 or +05. One with no offset is read in zone,
// and is refused if zone is nil or its clocks skip or repeat that time. The result is in UTC.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	t, err := parseTime(strings.TrimSpace(text), zone)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q %w", truncate(text), err)
	}
	return t, nil
}

var errTimeForm = errors.New(`is not a time; expected one such as "2030-01-31T09:00:00Z" or "2030-01-31 09:00+01:00"`)

func parseTime(s string, zone *time.Location) (time.Time, error) {
	const dateEnd = len(time.DateOnly)
	switch {
	case s == "" || len(s) > 64:
		return time.Time{}, errTimeForm
	case strings.Trim(s, "0123456789.") == "" && strings.Count(s, ".") < 2:
		return time.Time{}, errors.New(`is ambiguous: a bare number may count seconds or milliseconds; give a time such as "2030-01-31T09:00:00Z"`)
	case len(s) < dateEnd || s[4] != '-' || s[7] != '-':
		return time.Time{}, errTimeForm
	}
	day, err := time.Parse(time.DateOnly, s[:dateEnd])
	switch {
	case err != nil:
		return time.Time{}, errors.New("is not a day in the calendar; expected year-month-day")
	case len(s) == dateEnd:
		return time.Time{}, fmt.Errorf(`has no time of day; add one, as in "%sT09:00:00Z"`, s)
	case !strings.ContainsAny(s[dateEnd:dateEnd+1], "Tt "):
		return time.Time{}, errTimeForm
	}
	rest := strings.TrimSpace(s[dateEnd+1:])
	suffix := strings.TrimLeft(rest, "0123456789:.,")
	clock, ok := parseClock(strings.TrimSuffix(rest, suffix))
	if !ok {
		return time.Time{}, errors.New("has no valid time of day; expected 00:00 to 23:59:59")
	}
	if suffix == "" {
		return inZone(day.Add(clock), zone)
	}
	offset, ok := parseOffset(strings.ToUpper(strings.TrimSpace(suffix)))
	if !ok {
		return time.Time{}, fmt.Errorf(`ends in %q; expected a 24-hour time and then Z or an offset such as +05:30, or a "zone" such as Europe/Berlin`, suffix)
	}
	return day.Add(clock - offset), nil
}

// parseClock reads a time of day: H:MM, H:MM:SS or H:MM:SS.fraction. A leap second runs into the next minute.
func parseClock(s string) (time.Duration, bool) {
	s, fraction, hasFraction := strings.Cut(strings.Replace(s, ",", ".", 1), ".")
	if hasFraction && !isDigits(fraction) {
		return 0, false
	}
	hh, s, _ := strings.Cut(s, ":")
	mm, ss, hasSeconds := strings.Cut(s, ":")
	if len(hh) == 1 {
		hh = "0" + hh
	}
	if !hasSeconds && !hasFraction {
		ss = "00"
	}
	hour, hourOK := twoDigits(hh, 23)
	minute, minuteOK := twoDigits(mm, 59)
	second, secondOK := twoDigits(ss, 60)
	clock := time.Duration(hour*3600+minute*60+second)*time.Second + parseFraction(fraction)
	return clock, hourOK && minuteOK && secondOK
}

// parseFraction reads the digits after a decimal point. It rounds up to a nanosecond, since a job must not run early.
func parseFraction(digits string) time.Duration {
	var fraction time.Duration
	unit := time.Second
	for _, digit := range digits {
		unit /= 10
		if unit == 0 && digit != '0' {
			return fraction + time.Nanosecond
		}
		fraction += time.Duration(digit-'0') * unit
	}
	return fraction
}

// parseOffset reads Z, UTC, +05, +0530 or +05:30.
func parseOffset(s string) (time.Duration, bool) {
	switch s {
	case "Z", "UTC", "GMT", "+0000 UTC":
		return 0, true
	}
	if len(s) < len("+05") || !strings.ContainsAny(s[:1], "+-") {
		return 0, false
	}
	sign, hh, mm := s[0], s[1:3], "00"
	if len(s) > len("+05") {
		mm = strings.TrimPrefix(s[3:], ":")
	}
	hours, hoursOK := twoDigits(hh, 23)
	minutes, minutesOK := twoDigits(mm, 59)
	offset := time.Duration(hours*60+minutes) * time.Minute
	if sign == '-' {
		offset = -offset
	}
	return offset, hoursOK && minutesOK
}

// twoDigits reads exactly two digits, whose value is at most limit.
func twoDigits(s string, limit int) (int, bool) {
	if len(s) != 2 || !isDigits(s) {
		return 0, false
	}
	n, _ := strconv.Atoi(s)
	return n, n <= limit
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
