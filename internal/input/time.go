package input

import (
	"errors"
	"fmt"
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
	d, err := job.ParseDuration(v.word())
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
	t, err := ParseTime(v.word(), zone)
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
		return time.Time{}, fmt.Errorf("%q %w", clip(text), err)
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
	clock, ok := parseClock(rest[:len(rest)-len(suffix)])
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

// parseClock reads a time of day. A leap second runs into the next minute.
func parseClock(s string) (time.Duration, bool) {
	s, fraction, fractional := strings.Cut(strings.Replace(s, ",", ".", 1), ".")
	hh, s, _ := strings.Cut(s, ":")
	mm, ss, withSeconds := strings.Cut(s, ":")
	if len(hh) == 1 {
		hh = "0" + hh
	}
	if !withSeconds && !fractional {
		ss = "00"
	}
	hour, minute, second := twoDigits(hh), twoDigits(mm), twoDigits(ss)
	if hour > 23 || minute > 59 || second > 60 || fractional && (fraction == "" || strings.Trim(fraction, "0123456789") != "") {
		return 0, false
	}
	clock, unit := time.Duration(hour*3600+minute*60+second)*time.Second, time.Second
	for _, digit := range fraction {
		if unit /= 10; unit == 0 && digit != '0' {
			return clock + 1, true // a job must not run early, even by this little
		}
		clock += time.Duration(digit-'0') * unit
	}
	return clock, true
}

func parseOffset(s string) (time.Duration, bool) {
	switch s {
	case "Z", "UTC", "GMT", "+0000 UTC":
		return 0, true
	}
	if len(s) < 3 || s[0] != '+' && s[0] != '-' {
		return 0, false
	}
	hours, minutes := twoDigits(s[1:3]), 0
	if len(s) > 3 {
		minutes = twoDigits(strings.TrimPrefix(s[3:], ":"))
	}
	offset := time.Duration(hours*60+minutes) * time.Minute
	if s[0] == '-' {
		offset = -offset
	}
	return offset, hours <= 23 && minutes <= 59
}

// twoDigits returns their value, or 100 for anything else.
func twoDigits(s string) int {
	if len(s) != 2 || s[0]-'0' > 9 || s[1]-'0' > 9 {
		return 100
	}
	return int(s[0]-'0')*10 + int(s[1]-'0')
}
