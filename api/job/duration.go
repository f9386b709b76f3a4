package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Duration is a length of time. In JSON it is text with a unit, such as "900s".
type Duration time.Duration

// AppendText appends the duration in seconds, exactly: "900s", "0.25s".
func (d Duration) AppendText(b []byte) ([]byte, error) {
	const second = uint64(time.Second)
	n := uint64(d)
	if d < 0 {
		b = append(b, '-')
		n = -n
	}
	b = strconv.AppendUint(b, n/second, 10)
	if fraction := n % second; fraction != 0 {
		nineDigits := strconv.FormatUint(second+fraction, 10)[1:] // adding a second pads it with zeros
		b = append(b, '.')
		b = append(b, strings.TrimRight(nineDigits, "0")...)
	}
	return append(b, 's'), nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return d.AppendText(nil) }

// UnmarshalText accepts what ParseDuration does.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	if err != nil {
		return err
	}
	*d = Duration(parsed)
	return nil
}

// UnmarshalJSON accepts what ParseDuration does, and the number 0.
func (d *Duration) UnmarshalJSON(data []byte) error {
	text := string(data)
	if text == "null" {
		return nil
	}
	if strings.HasPrefix(text, `"`) {
		if err := json.Unmarshal(data, &text); err != nil {
			return err
		}
	}
	return d.UnmarshalText([]byte(text))
}

func (d Duration) String() string { return time.Duration(d).String() }

// ParseDuration reads a length of time: "250ms", "2h30m", "1.5h", "30d", "1 hour 15 minutes",
// or ISO 8601 up to weeks, as in "PT15M". A day is 24 hours. It refuses negative lengths,
// months and years, and any bare number but 0.
func ParseDuration(text string) (time.Duration, error) {
	d, err := parseDuration(strings.TrimPrefix(strings.TrimSpace(text), "+"))
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a duration: %w", text, err)
	}
	return d, nil
}

var (
	errSyntax   = errors.New(`expected a number and a unit, such as "30s", "2h30m" or "15 minutes"`)
	errNoUnit   = errors.New(`a number needs a unit, as in "30s" or "250ms"`)
	errCalendar = errors.New(`months and years vary in length; give days, as in "30d"`)
	errTooLong  = errors.New("it is over 292 years")
)

func parseDuration(s string) (time.Duration, error) {
	lower := strings.ToLower(s)
	switch {
	case s == "":
		return 0, errSyntax
	case len(s) > 200:
		return 0, errors.New("it is over 200 bytes long")
	case s[0] == '-' || strings.HasPrefix(s, "−"):
		return 0, errors.New("it is negative")
	case s[0] == '0' && strings.Trim(s, "0.") == "":
		return 0, nil
	case lower[0] == 'p':
		return parseISO(lower[1:])
	case strings.HasSuffix(s, "M") && strings.TrimLeft(s, "0123456789., ") == "M":
		return 0, errors.New(`"M" may mean minutes or months; write "m" for minutes`)
	}
	return sumTerms(lower, false, wordUnit)
}

// parseISO reads what follows the P of an ISO 8601 duration, in lower case.
func parseISO(s string) (time.Duration, error) {
	date, clock, hasT := strings.Cut(s, "t")
	if s == "" || (hasT && clock == "") {
		return 0, errSyntax
	}
	days, err := sumTerms(date, true, isoDateUnit)
	if err != nil {
		return 0, err
	}
	rest, err := sumTerms(clock, true, wordUnit)
	if err != nil {
		return 0, err
	}
	if days > math.MaxInt64-rest {
		return 0, errTooLong
	}
	return days + rest, nil
}

// sumTerms adds up numbers with units, such as "1h 30m".
func sumTerms(s string, iso bool, unitOf func(string) (time.Duration, error)) (time.Duration, error) {
	var total time.Duration
	for s != "" {
		var whole, fraction, name string
		whole, s = cutLeading(s, isDigit)
		if s != "" && (s[0] == '.' || s[0] == ',') {
			comma := s[0] == ','
			fraction, s = cutLeading(s[1:], isDigit)
			if comma && len(fraction) == 3 && !iso {
				return 0, errors.New("the comma may mark thousands or decimals; leave it out, or use a point")
			}
		}
		name, s = cutLeading(strings.TrimSpace(s), unicode.IsLetter)
		switch {
		case whole == "" && fraction == "", name == "" && s != "":
			return 0, errSyntax
		case name == "":
			return 0, errNoUnit
		}
		unit, err := unitOf(name)
		if err != nil {
			return 0, err
		}
		term, ok := multiply(whole, fraction, unit)
		if !ok || term > math.MaxInt64-total {
			return 0, errTooLong
		}
		total += term
		s = strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(s, ",")), "and ")
	}
	return total, nil
}

// multiply returns whole.fraction times unit, exactly, rounded up to a nanosecond. On overflow ok is false.
func multiply(whole, fraction string, unit time.Duration) (d time.Duration, ok bool) {
	var n, numerator uint64
	for _, digit := range whole {
		if n > math.MaxInt64/10 {
			return 0, false
		}
		n = n*10 + uint64(digit-'0')
	}
	denominator := uint64(1)
	for _, digit := range fraction[:min(len(fraction), 18)] {
		numerator = numerator*10 + uint64(digit-'0')
		denominator *= 10
	}
	high, low := bits.Mul64(numerator, uint64(unit))
	part, remainder := bits.Div64(high, low, denominator)
	if remainder > 0 {
		part++
	}
	if n > (math.MaxInt64-part)/uint64(unit) {
		return 0, false
	}
	return time.Duration(n*uint64(unit) + part), true
}

func wordUnit(name string) (time.Duration, error) {
	switch name {
	case "ns", "nanosecond", "nanoseconds":
		return time.Nanosecond, nil
	case "us", "µs", "μs", "microsecond", "microseconds":
		return time.Microsecond, nil
	case "ms", "msec", "msecs", "millis", "millisecond", "milliseconds":
		return time.Millisecond, nil
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, nil
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, nil
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, nil
	case "d", "day", "days":
		return 24 * time.Hour, nil
	case "w", "wk", "wks", "week", "weeks":
		return 7 * 24 * time.Hour, nil
	case "mo", "mon", "month", "months", "y", "yr", "yrs", "year", "years":
		return 0, errCalendar
	}
	return 0, fmt.Errorf("%.20q is not a unit; expected ms, s, m, h, d or w", name)
}

func isoDateUnit(name string) (time.Duration, error) {
	switch name {
	case "d", "w":
		return wordUnit(name)
	case "m", "y":
		return 0, errCalendar
	}
	return 0, errors.New(`in ISO 8601 hours, minutes and seconds follow a T, as in "PT15M"`)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// cutLeading splits s after its leading runes that match.
func cutLeading(s string, match func(rune) bool) (prefix, rest string) {
	rest = strings.TrimLeftFunc(s, match)
	return s[:len(s)-len(rest)], rest
}
