// Package nesting holds the limit on how deep a payload or a result may nest.
package nesting

import "github.com/ninesharp/ninesharp/api/job"

// TooDeep reports whether valid JSON nests more than job.MaxDepth levels.
func TooDeep[T ~string | ~[]byte](raw T) bool {
	if len(raw) <= 2*job.MaxDepth { // each level takes two brackets
		return false
	}
	depth := 0
	inString := false
	for i := 0; i < len(raw); i++ {
		switch raw[i] {
		case '\\':
			i++ // skip the escaped character
		case '"':
			inString = !inString
		case '{', '[':
			if !inString {
				depth++
			}
			if depth > job.MaxDepth {
				return true
			}
		case '}', ']':
			if !inString {
				depth--
			}
		}
	}
	return false
}
