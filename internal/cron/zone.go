package cron

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/internal/input"
)

// resolveZone returns the zone that the field or the rule names, or nil if neither does, and the rule's words without it.
func resolveZone(field string, words []string) (*time.Location, []string, error) {
	var zone *time.Location
	if field = strings.TrimSpace(field); field != "" {
		var err error
		if zone, err = input.LoadZone(field); err != nil {
			return nil, nil, fieldError("zone", err)
		}
	}
	name, place, rest := cutZone(words)
	if place == "" {
		return zone, words, nil
	}
	inRule, err := input.LoadZone(name)
	if err != nil {
		return nil, nil, fieldError("cron", fmt.Errorf("the zone at its %s: %w", place, err))
	}
	if _, again, _ := cutZone(rest); again != "" {
		return nil, nil, fieldError("cron", errors.New("it has two zones; give one"))
	}
	if zone != nil && inRule.String() != zone.String() {
		return nil, nil, fieldError("zone", fmt.Errorf("%q disagrees with %q at the %s of cron; give one zone", zone, inRule, place))
	}
	return cmp.Or(zone, inRule), rest, nil
}

// cutZone takes a zone from the words, and says whether it was at their "start" or their "end". With none, place is empty.
func cutZone(words []string) (zone, place string, rest []string) {
	if len(words) == 0 {
		return "", "", words
	}
	if name, found := cutVariable(words[0]); found {
		return name, "start", strings.Fields(unquote(strings.Join(words[1:], " ")))
	}
	last := strings.Trim(unquote(words[len(words)-1]), "()")
	name, found := cutVariable(last)
	hasRule := len(words) > 5 || (len(words) > 1 && strings.HasPrefix(words[0], "@"))
	if hasRule && (found || looksLikeZone(last)) {
		return name, "end", words[:len(words)-1]
	}
	return "", "", words
}

// cutVariable returns the value of CRON_TZ= or TZ=, or else the word as it is.
func cutVariable(word string) (zone string, found bool) {
	key, value, found := strings.Cut(word, "=")
	if found && (strings.EqualFold(key, "CRON_TZ") || strings.EqualFold(key, "TZ")) {
		return unquote(value), true
	}
	return word, false
}

// zoneShape also matches a zone that is misspelt or abbreviated, so that its error is about the zone.
var zoneShape = regexp.MustCompile(`^((?i:africa|america|antarctica|arctic|asia|atlantic|australia|europe|indian|pacific|etc|us)/[\w/+-]+|[A-Z]{2,4}T|(?i:utc|gmt)\S*)$`)

func looksLikeZone(word string) bool {
	if _, err := weekdays.normalize(word, new(pattern)); err == nil {
		return false
	}
	if zoneShape.MatchString(word) {
		return true
	}
	_, err := input.LoadZone(word)
	return err == nil
}
