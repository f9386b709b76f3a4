package errortext

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// Each file of testdata is the standard error of a small program that was made to fail in three ways.
func TestHeadline_OfRealStackTraces(t *testing.T) {
	t.Parallel()
	for language, want := range map[string][]string{
		"node":   {"Error: order 17: card declined", "TypeError: Cannot read properties of undefined", "Error: ENOENT: no such file"},
		"python": {"ValueError: order 17: card declined", "KeyError: 'email'", "KeyError: 'price'"},
		"ruby":   {"order 17: card declined (ArgumentError)", "key not found: :email (KeyError)", "undefined method"},
		"java":   {"java.lang.IllegalStateException: order 17", "java.lang.NullPointerException", "java.io.FileNotFoundException"},
		"go":     {"panic: order 17: card declined", "panic: runtime error: invalid memory", "panic: assignment to entry in nil map"},
	} {
		file, err := os.ReadFile("testdata/" + language + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		traces := regexp.MustCompile(`(?m)^-- .*\n`).Split(string(file), -1)[1:]
		fingerprints := map[string]bool{}
		for i, trace := range traces {
			if got := Headline(trace); !strings.HasPrefix(got, want[i]) {
				t.Errorf("%s: got the headline %q, want %q", language, got, want[i])
			}
			fingerprint := Fingerprint(trace)
			fingerprints[fingerprint] = true
			if other := Fingerprint(strings.ReplaceAll(trace, "17", "503")); other != fingerprint {
				t.Errorf("%s: another order gave the fingerprint %q, want %q", language, other, fingerprint)
			}
		}
		if len(fingerprints) != len(want) {
			t.Errorf("%s: got the fingerprints %v, want %d", language, fingerprints, len(want))
		}
	}
}
