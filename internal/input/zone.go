package input

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
	_ "time/tzdata" // so that zones work on a machine that has none installed
	"unicode"
)

// Zone reads the name of a time zone, as LoadZone does.
func (v Value) Zone() *time.Location {
	if !v.Given() {
		return nil
	}
	name, d := v.Text(), v.doc
	if zone := d.zones[name]; zone != nil {
		return zone
	}
	zone, err := LoadZone(name)
	v.Check(err)
	if d.zones == nil {
		d.zones = map[string]*time.Location{}
	}
	d.zones[name] = zone // loading reads a file, and a batch names few zones many times
	return zone
}

// LoadZone returns an IANA zone, such as Europe/Berlin or UTC, forgiving the usual slips of case.
func LoadZone(name string) (*time.Location, error) {
	typed := strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	switch strings.ToUpper(typed) {
	case "UTC", "Z":
		return time.UTC, nil
	case "EST", "MST":
		return nil, fmt.Errorf(`%q is ambiguous: as a zone it has no summer time; name a place, such as "America/New_York" or "America/Denver"`, typed)
	case "", "LOCAL", "FACTORY":
	default:
		for _, spelling := range []string{clip(typed), titleCase(clip(typed))} {
			// Lower case at the start is a system's own file, such as localtime. Only a file system forgives a//b.
			if zone, err := time.LoadLocation(spelling); err == nil && unicode.IsUpper(rune(spelling[0])) && path.Clean(spelling) == spelling {
				return zone, nil
			}
		}
	}
	return nil, fmt.Errorf(`expected an IANA zone such as "Europe/Berlin", "America/New_York" or "UTC", got %q`, clip(name))
}

func titleCase(name string) string {
	previous := '/'
	return strings.Map(func(r rune) rune {
		starts := !unicode.IsLetter(previous)
		previous = r
		if starts {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
}

// inZone returns the one instant at which the zone's clocks show what wall shows in UTC.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	if zone == nil {
		return time.Time{}, errors.New(`is ambiguous: it has no offset; end it with Z or one such as +01:00, or give a "zone" such as Europe/Berlin`)
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	const day = 24 * time.Hour
	before, after := wall.Add(-day), wall.Add(day)
	first, second := wall.Add(-offsetAt(before)), wall.Add(-offsetAt(after))
	firstShows, secondShows := first.Add(offsetAt(first)).Equal(wall), second.Add(offsetAt(second)).Equal(wall)
	switch {
	case firstShows && secondShows && !first.Equal(second):
		return time.Time{}, fmt.Errorf("happens twice in %s, as the clocks go back; end it with %s for the first time or %s for the second",
			zone, first.In(zone).Format("-07:00"), second.In(zone).Format("-07:00"))
	case firstShows:
		return first, nil
	case secondShows:
		return second, nil
	}
	return time.Time{}, fmt.Errorf("does not exist in %s, as the clocks go forward over it; choose another time, such as %s",
		zone, first.In(zone).Format(time.RFC3339))
}
