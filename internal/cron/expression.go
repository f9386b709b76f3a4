package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/ninesharp/ninesharp/api/job"
)

const (
	maxLength = 1000 // bytes: room to list every value of every field
	quotes    = "\"'`‘’“”„«»"
)

// splitWords returns an expression's words, undoing what shells, editors and web pages do to copied text.
func splitWords(text string) ([]string, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("expected at most %d bytes, got %d", maxLength, len(text))
	}
	return strings.Fields(unquote(strings.Map(toASCII, text))), nil
}

// toASCII maps every kind of dash to a hyphen, and drops invisible characters.
func toASCII(r rune) rune {
	switch {
	case r <= unicode.MaxASCII:
		return r
	case r == '−' || unicode.Is(unicode.Pd, r):
		return '-'
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

func unquote(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(quotes, r) })
}

func parseInterval(text string) (time.Duration, error) {
	interval, err := job.ParseDuration(text)
	switch {
	case err != nil:
		return 0, fmt.Errorf("@every: %w", err)
	case interval < time.Second:
		return 0, fmt.Errorf("@every: expected at least one second, got %v", interval)
	case interval%time.Millisecond != 0:
		return 0, fmt.Errorf("@every: expected whole milliseconds, got %v", interval)
	}
	return interval, nil
}

// parsePattern reads five fields, six fields, or a shorthand such as @daily.
func parsePattern(words []string) (pattern, error) {
	n := len(words)
	switch {
	case n > 0 && words[0][0] == '@':
		fields, err := expandShorthand(words[0])
		if err != nil {
			return pattern{}, err
		}
		if n > 1 {
			return pattern{}, fmt.Errorf("expected nothing after %s, such as a time or a command, got %.40q", words[0], words[1])
		}
		return parseFields(strings.Fields(fields))
	case n == 5:
		return parseFields(append([]string{"0"}, words...))
	case endsInYear(words):
		return pattern{}, fmt.Errorf("a year field (%.40q) is not supported; leave it out, and bound the schedule with starts_at and ends_at", words[n-1])
	case n == 6:
		p, err := parseFields(words)
		if err != nil {
			err = fmt.Errorf("%w (six fields start with seconds%s)", err, commandHint(words))
		}
		return p, err
	}
	return pattern{}, fmt.Errorf("expected 5 fields (minute, hour, day of month, month, day of week) or 6 with seconds first, got %d%s", n, commandHint(words))
}

func expandShorthand(shorthand string) (string, error) {
	switch strings.ToLower(shorthand) {
	case "@yearly", "@annually":
		return "0 0 0 1 1 *", nil
	case "@monthly":
		return "0 0 0 1 * *", nil
	case "@weekly":
		return "0 0 0 * * 0", nil
	case "@daily", "@midnight":
		return "0 0 0 * * *", nil
	case "@hourly":
		return "0 0 * * * *", nil
	case "@reboot":
		return "", errors.New("@reboot is not supported: a schedule belongs to no one machine; submit a job as your program starts")
	}
	return "", fmt.Errorf(`unknown shorthand %.40q; expected @yearly, @monthly, @weekly, @daily, @hourly, or an interval as in "@every 90s"`, shorthand)
}

// endsInYear recognises the last field of Quartz and AWS, such as 2030, 2030-2035, or a seventh star.
func endsInYear(words []string) bool {
	if len(words) != 6 && len(words) != 7 {
		return false
	}
	last := words[len(words)-1]
	if last == "*" {
		return len(words) == 7
	}
	return len(last) >= 4 && isNumber(last[:4]) && last[0] != '0'
}

// commandHint returns advice if five valid fields are followed by what looks like the rest of a crontab's line.
func commandHint(words []string) string {
	if len(words) <= 5 {
		return ""
	}
	if _, err := parsePattern(words[:5]); err != nil {
		return ""
	}
	for _, word := range words[5:] {
		_, err := weekdays.normalize(word, new(pattern))
		if err != nil && !strings.ContainsAny(word[:1], "0123456789*?,-") {
			return fmt.Sprintf("; if %.40q starts a command or a comment, leave that out; a zone goes last, as in America/New_York", word)
		}
	}
	return ""
}
