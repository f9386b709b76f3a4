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
	name := v.Text()
	d := v.doc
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

// LoadZone returns an IANA zone, such as Europe/Berlin or UTC, forgiving wrong letter case and spaces for underscores.
func LoadZone(name string) (*time.Location, error) {
	typed := strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	switch strings.ToUpper(typed) {
	case "UTC", "Z":
		return time.UTC, nil
	case "EST", "MST":
		return nil, fmt.Errorf(`%q is ambiguous: as a zone it has no summer time; name a place, such as "America/New_York" or "America/Denver"`, typed)
	}
	for _, candidate := range []string{typed, titleCase(typed)} {
		if !isPortableZoneName(candidate) {
			continue
		}
		if zone, err := time.LoadLocation(candidate); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf(`expected an IANA zone such as "Europe/Berlin", "America/New_York" or "UTC", got %q`, truncate(name))
}

// isPortableZoneName rules out what time.LoadLocation takes and another machine might read differently:
// the local zone, a system's own files such as localtime, and paths such as Europe//Berlin.
func isPortableZoneName(name string) bool {
	if name == "" || len(name) > 64 || strings.EqualFold(name, "Local") || strings.EqualFold(name, "Factory") {
		return false
	}
	return unicode.IsUpper(rune(name[0])) && path.Clean(name) == name
}

// titleCase turns america/new_york into America/New_York.
func titleCase(name string) string {
	previous := '/'
	return strings.Map(func(r rune) rune {
		startsWord := !unicode.IsLetter(previous)
		previous = r
		if startsWord {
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
	showsWall := func(t time.Time) bool { return t.Add(offsetAt(t)).Equal(wall) }

	// The candidates use the offsets of a day before and a day after, which differ if the clocks change in between.
	const day = 24 * time.Hour
	first := wall.Add(-offsetAt(wall.Add(-day)))
	second := wall.Add(-offsetAt(wall.Add(day)))
	switch {
	case showsWall(first) && showsWall(second) && !first.Equal(second):
		return time.Time{}, fmt.Errorf("happens twice in %s, as the clocks go back; end it with %s for the first time or %s for the second",
			zone, first.In(zone).Format("-07:00"), second.In(zone).Format("-07:00"))
	case showsWall(first):
		return first, nil
	case showsWall(second):
		return second, nil
	}
	return time.Time{}, fmt.Errorf("does not exist in %s, as the clocks go forward over it; choose another time, such as %s",
		zone, first.In(zone).Format(time.RFC3339))
}
