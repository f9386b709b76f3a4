package input_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/input"
)

func parseIn(text, zoneName string) (time.Time, error) {
	if zoneName == "" {
		return input.ParseTime(text, nil)
	}
	zone, err := input.LoadZone(zoneName)
	if err != nil {
		return time.Time{}, err
	}
	return input.ParseTime(text, zone)
}

func TestParseTime_ReadsWhatPeopleWrite(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, zone, want string }{
		{"2030-01-31t09:00:00z", "", "2030-01-31T09:00:00Z"},
		{" 2030-01-31 9:00 UTC ", "", "2030-01-31T09:00:00Z"},
		{"2030-01-31 09:00:00 +0000 UTC", "", "2030-01-31T09:00:00Z"},
		{"2030-01-31T14:30+0530", "", "2030-01-31T09:00:00Z"},
		{"2030-01-31 04:00:00,5-05", "", "2030-01-31T09:00:00.5Z"},
		{"2030-01-31T09:00:00.0000000001Z", "", "2030-01-31T09:00:00.000000001Z"},
		{"2030-06-30T23:59:60Z", "", "2030-07-01T00:00:00Z"},
		{"2030-01-31 10:00", "Europe/Berlin", "2030-01-31T09:00:00Z"},
		{"2030-07-31 05:00", "america/new york", "2030-07-31T09:00:00Z"},
		{"2030-07-31 18:00", "Japan", "2030-07-31T09:00:00Z"},
		{"2030-03-31 01:59", "Europe/Berlin", "2030-03-31T00:59:00Z"},
		{"2030-03-31 03:00", "Europe/Berlin", "2030-03-31T01:00:00Z"},
		{"2030-10-27 03:00", "Europe/Berlin", "2030-10-27T02:00:00Z"},
		{"2030-10-27 02:30+01:00", "Europe/Berlin", "2030-10-27T01:30:00Z"},
	} {
		if got, err := parseIn(c.text, c.zone); err != nil || got.Format(time.RFC3339Nano) != c.want {
			t.Errorf("%q in %q: got %v, %v; want %q", c.text, c.zone, got, err, c.want)
		}
	}
}

func TestParseTime_RefusesWhatHasNoSingleMeaning(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ text, zone, want string }{
		{"2030-01-31T09:00:00", "", "no offset"},
		{"1896080400", "", "bare number"},
		{"01/02/2030 09:00", "UTC", "is not a time"},
		{"2030-01-31", "UTC", "no time of day"},
		{"2030-02-30T09:00Z", "", "not a day in the calendar"},
		{"2030-01-31T24:00Z", "", "no valid time of day"},
		{"2030-01-31T09:00.5Z", "", "no valid time of day"},
		{"2030-01-31 09:00 PM", "UTC", `ends in " PM"`},
		{"2030-01-31T09:00+25:00", "", `ends in "+25:00"`},
		{"2030-03-31 02:30", "Europe/Berlin", "does not exist in Europe/Berlin"},
		{"2030-10-27 02:30", "Europe/Berlin", "+02:00 for the first time or +01:00 for the second"},
		{"2030-04-07 01:45", "Australia/Lord_Howe", "+11:00 for the first time or +10:30 for the second"},
		{"2011-12-30 12:00", "Pacific/Apia", "does not exist"},
		{"2030-01-31 09:00", "EST", "no summer time"},
		{"2030-01-31 09:00", "Local", "IANA zone"},
		{"2030-01-31 09:00", "localtime", "IANA zone"},
		{"2030-01-31 09:00", "Europe/Atlantis", "IANA zone"},
	} {
		if got, err := parseIn(c.text, c.zone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, %v; want %q", c.text, c.zone, got, err, c.want)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	berlin, err := input.LoadZone("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{"2030-01-31T09:00:00.25+05:30", "2030-10-27 03:30:00", "2030-01-31 9:00z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := input.ParseTime(text, berlin)
		if err != nil {
			return
		}
		for _, layout := range []string{time.RFC3339, time.DateTime} {
			if std, err := time.ParseInLocation(layout, text, berlin); err == nil && got.Sub(std).Abs() > time.Nanosecond {
				t.Fatalf("%q is %v, but %v to package time", text, got, std)
			}
		}
	})
}
