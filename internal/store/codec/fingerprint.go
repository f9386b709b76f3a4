package codec

import (
	"regexp"
	"strings"
)

const fingerprintBytes = 200 // of each line

// particular matches what differs between errors of one cause: quoted text, and words with a digit or an @.
var particular = regexp.MustCompile(`"[^"]*"|\B'[^']*'\B|[^\s"']*[0-9@][^\s"']*`)

// Fingerprint returns what dead jobs are grouped by. A Go panic has its reason in the first line, and a
// Python traceback in the last.
func Fingerprint(text string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	last := rest[strings.LastIndexByte(rest, '\n')+1:]
	return strings.TrimSpace(mask(first) + " " + mask(last))
}

func mask(line string) string {
	masked := particular.ReplaceAllLiteralString(line[:min(len(line), 4*fingerprintBytes)], "#")
	return strings.TrimSpace(masked[:min(len(masked), fingerprintBytes)])
}
