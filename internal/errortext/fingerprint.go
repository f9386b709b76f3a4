package errortext

import (
	"regexp"
	"strings"
)

const fingerprintBytes = 200 // of each line

var (
	// particular matches what differs between errors of one cause: quoted text, and words with a digit or an @.
	particular = regexp.MustCompile(`"[^"]*"|\B'[^']*'\B|[^\s"']*[0-9@][^\s"']*`)

	// status matches a number that says what happened, and not to whom: an HTTP status, an exit status or an error's code.
	status = regexp.MustCompile(`(?i)\b(?:status|status[ _]?code|code|errno|http(?:/[\d.]+)?|error|answered|returned|responded|replied|response|got|with)` +
		`"?[ :=]+(\d{1,3})(?:$|[^\w.-]|\.$)|\b([45]\d\d) (?-i:[A-Z])`)

	// aboutCode matches the errors that quote a name from the program's source, and not a user's data.
	aboutCode  = regexp.MustCompile(`\b(?:Key|Attribute|Name|Type|Import|ModuleNotFound|NoMethod|Reference)Error\b|NullPointerException`)
	quotedName = regexp.MustCompile("[\"'`]([A-Za-z_][A-Za-z_.()]*)[\"']")
)

// Fingerprint returns what dead jobs are grouped by: an error's headline, or else its first and last lines, less their particulars.
func Fingerprint(text string) string {
	if text == "" {
		return ""
	}
	lines := splitLines(text)
	if headline, found := fromStackTrace(lines); found {
		return mask(headline)
	}
	if len(lines) == 1 {
		return mask(lines[0])
	}
	return mask(lines[0]) + " " + mask(lines[len(lines)-1])
}

func mask(line string) string {
	line = line[:min(len(line), 4*fingerprintBytes)]
	masked := particular.ReplaceAllLiteralString(line, "#")
	words := []string{strings.TrimSpace(masked[:min(len(masked), fingerprintBytes)])}
	if match := status.FindStringSubmatch(line); match != nil {
		words = append(words, match[1]+match[2])
	}
	if aboutCode.MatchString(line) {
		for _, match := range quotedName.FindAllStringSubmatch(line, 2) {
			words = append(words, match[1])
		}
	}
	return strings.Join(words, " ")
}
