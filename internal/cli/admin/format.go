package admin

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/input"
)

// maxCellWidth is the most that users' text, such as an error, takes of a table's row.
const maxCellWidth = 60

func itoa[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// zoneOrUTC falls back on UTC for a zone that the node knows and this program does not.
func zoneOrUTC(name string) *time.Location {
	zone, _ := input.LoadZone(name)
	return cmp.Or(zone, time.UTC)
}

// formatOptional writes nothing for nil.
func formatOptional[T any](value *T, write func(T) string) string {
	if value == nil {
		return ""
	}
	return write(*value)
}

// formatJSON writes users' JSON so that it can be copied, and nothing for null.
func formatJSON(data []byte) string {
	if string(data) == "null" {
		return ""
	}
	return output.EscapeJSON(data)
}

func formatLabels(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, ", ")
}

// shellQuote makes text one word of a command to paste.
func shellQuote(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_-./:") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
