package job_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const day = 24 * time.Hour

func TestDuration_ParsedAsPeopleWriteIt(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[time.Duration][]string{
		0:                      {"0", "0.0", "0s", "PT0S"},
		1:                      {"1ns", "0.0000000001s"},
		250 * time.Millisecond: {"250ms", "0.25s", ".25s", "250000µs", "PT0,250S"},
		15 * time.Minute:       {"15m", " 15 minutes ", "15 MIN", "15\u00a0mins", "+15m", "PT15M", "pt15m", "900s"},
		90 * time.Minute:       {"1.5h", "1,5h", "1h30m", "1H30M", "1h 30m", "1 hour, 30 minutes", "1 hour and 30 minutes", "PT1H30M"},
		26 * time.Hour:         {"1d2h", "P1DT2H"},
		14 * day:               {"14d", "2 weeks", "P2W"},
		math.MaxInt64:          {"9223372036.854775807s"},
	} {
		for _, text := range spellings {
			if got, err := job.ParseDuration(text); got != want || err != nil {
				t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func TestDuration_RefusedIfAmbiguous(t *testing.T) {
	t.Parallel()
	for cause, spellings := range map[string][]string{
		"needs a unit":      {"15", "1.5", "1h30", "P15"},
		"negative":          {"-5s", "−5s"},
		"vary in length":    {"1 month", "2y", "P1M", "P1Y"},
		"minutes or months": {"15M", "1 M"},
		"thousands":         {"1,500ms"},
		"not a unit":        {"3 fortnights"},
		"follow a T":        {"P15H"},
		"number and a unit": {"", "soon", "00:15:00", "P", "PT", "1h-5m", "1.2.3s", "."},
		"292 years":         {"9223372036.854775808s", "99999999999999999999999d", "106751d 106751d", "P106751DT2562047H"},
	} {
		for _, text := range spellings {
			if got, err := job.ParseDuration(text); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q: got %v, %v; want an error that says %q", text, got, err, cause)
			}
		}
	}
}

func TestDuration_IsSecondsInJSON(t *testing.T) {
	t.Parallel()
	data, err := json.Marshal([]job.Duration{0, job.Duration(15 * time.Minute), job.Duration(1050 * time.Millisecond), -1})
	if want := `["0s","900s","1.05s","-0.000000001s"]`; string(data) != want || err != nil {
		t.Errorf("got %s, %v; want %s", data, err, want)
	}
	var got [3]job.Duration
	if err := json.Unmarshal([]byte(`[0,null,"2m"]`), &got); err != nil || got != [3]job.Duration{0, 0, job.Duration(2 * time.Minute)} {
		t.Errorf("got %v, %v", got, err)
	}
	if err := json.Unmarshal([]byte(`[30]`), &got); err == nil {
		t.Errorf("a bare number was accepted as %v", got[0])
	}
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"2h30m", "1.5h", "15 minutes", "P1DT2H", "9223372036.854775807s", "1,5 h and 2s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := job.ParseDuration(text)
		if err != nil {
			return
		}
		written, _ := job.Duration(d).MarshalText()
		if again, err := job.ParseDuration(string(written)); again != d || err != nil {
			t.Fatalf("%q is %d, written as %s, read back as %d, %v", text, d, written, again, err)
		}
		// Go cuts each term to a nanosecond where this rounds it up.
		if std, err := time.ParseDuration(text); err == nil && (d-std).Abs() > time.Duration(len(text)) {
			t.Fatalf("%q is %d, but %d to package time", text, d, std)
		}
	})
}
