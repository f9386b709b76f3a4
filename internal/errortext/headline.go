// Package errortext reads the errors of failed jobs, which may be the output of a program in any language.
package errortext

import (
	"regexp"
	"slices"
	"strings"
)

// Headline returns the line of an error that says what went wrong.
func Headline(text string) string {
	lines := splitLines(text)
	if headline, found := fromStackTrace(lines); found {
		return headline
	}
	return strings.TrimSpace(lines[0])
}

func splitLines(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n"), "\n")
}

// fromStackTrace knows how the common runtimes print an uncaught error. The start of a long one may have been cut off.
func fromStackTrace(lines []string) (headline string, found bool) {
	if lines[0] == "timed out" { // a command's output follows, which is not the cause
		return lines[0], true
	}
	for _, find := range []func([]string) string{fromGo, fromPython, fromRuby, fromJava, fromNode} {
		if headline := strings.TrimSpace(find(lines)); headline != "" {
			return headline, true
		}
	}
	return "", false
}

var (
	goPanic     = regexp.MustCompile(`^((?:panic|fatal error): .*)`)
	pythonFrame = regexp.MustCompile(`^\s+File "`)
	rubyError   = regexp.MustCompile("^\\S+:\\d+:in [`'][^']*': (.*)")
	javaError   = regexp.MustCompile(`^(?:Exception in thread ".*?"|Caused by:) (.*)`)
	nodeCaret   = regexp.MustCompile(`^\s*\^+$`)
	nodeError   = regexp.MustCompile(`^([\w.$]*(?:Error|Exception)(?: \[\w+\])?(?:: .*)?)$`)
	nodeFrame   = regexp.MustCompile(`^\s+at `)
)

// firstMatch returns the pattern's group in the first line that has it, or "".
func firstMatch(lines []string, pattern *regexp.Regexp) string {
	for _, line := range lines {
		if match := pattern.FindStringSubmatch(line); match != nil {
			return match[1]
		}
	}
	return ""
}

func fromGo(lines []string) string { return firstMatch(lines, goPanic) }

func fromRuby(lines []string) string { return firstMatch(lines, rubyError) }

// fromPython takes the first line after the last frame that is not indented.
func fromPython(lines []string) string {
	headline := ""
	for _, line := range slices.Backward(lines) {
		if pythonFrame.MatchString(line) {
			return headline
		}
		if line != "" && !strings.HasPrefix(line, " ") {
			headline = line
		}
	}
	return ""
}

// fromJava takes the innermost cause.
func fromJava(lines []string) string {
	reversed := slices.Clone(lines)
	slices.Reverse(reversed)
	return firstMatch(reversed, javaError)
}

// fromNode takes what follows the quoted source line, or else the error before a stack.
func fromNode(lines []string) string {
	caret := slices.IndexFunc(lines, nodeCaret.MatchString)
	if caret >= 0 && strings.HasPrefix(lines[len(lines)-1], "Node.js v") {
		return splitLines(strings.Join(lines[caret+1:], "\n"))[0]
	}
	if slices.ContainsFunc(lines, nodeFrame.MatchString) {
		return firstMatch(lines, nodeError)
	}
	return ""
}
