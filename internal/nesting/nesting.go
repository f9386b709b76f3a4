// Package nesting holds the limit on how deep a payload or a result may nest.
package nesting

import "github.com/ninesharp/ninesharp/api/job"

// TooDeep reports whether valid JSON nests more than job.MaxDepth levels.
func TooDeep[T ~string | ~[]byte](raw T) bool {
	if len(raw) <= 2*job.MaxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			if depth++; depth > job.MaxDepth {
				return true
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return false
}
