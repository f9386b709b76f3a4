package output

import "strings"

// Examples ends a command's help. A test parses each line.
func Examples(lines ...string) string {
	return "Examples:\n\n  ninesharp " + strings.Join(lines, "\n  ninesharp ")
}
