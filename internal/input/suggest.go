package input

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// suggest says what may have been meant by a name that is not among the known.
func suggest(name string, known []string) string {
	if len(known) == 0 {
		return "none is taken here"
	}
	name = normalize(truncate(name))
	// One typo is allowed in a very short name, two in most, and one more for every ten letters.
	maxTypos := min(2, (len(name)+1)/2) + len(name)/10
	nearest, typos := "", maxTypos+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(name, normalize(candidate))
		if distance < typos {
			nearest, typos = candidate, distance
		}
	}
	if ours := synonym(name); typos > 0 && slices.Contains(known, ours) {
		nearest = ours
	}
	if nearest == "" {
		return "expected " + listChoices(distinct(known))
	}
	return "did you mean " + strconv.Quote(nearest) + "?"
}

// normalize makes runAt, RUN_AT and run-at alike.
func normalize(name string) string {
	return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
}

// synonym translates the words of other job systems.
func synonym(normalized string) string {
	switch normalized {
	case "type", "name", "task", "class", "jobtype":
		return "kind"
	case "args", "data", "body", "params", "input":
		return "payload"
	case "at", "eta", "when", "scheduledat", "scheduledfor", "processat":
		return "run_at"
	case "in", "countdown", "processin", "runin", "delayms", "delayseconds":
		return "delay"
	case "attempts", "retries", "retry", "maxretry", "maxretries":
		return "max_attempts"
	case "idempotencykey", "jobid", "taskid":
		return "key"
	case "schedule", "spec", "pattern", "expression", "crontab", "cronexpression":
		return "cron"
	case "concurrencypolicy":
		return "overlap"
	case "suspend":
		return "paused"
	case "tz", "timezone":
		return "zone"
	case "tags", "metadata":
		return "labels"
	case "status":
		return "outcome"
	}
	return ""
}

// distinct drops the repeats of a name that a reader asked for twice.
func distinct(names []string) []string {
	var once []string
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}

// listChoices writes "a, b or c".
func listChoices(choices []string) string {
	last := len(choices) - 1
	if last == 0 {
		return choices[0]
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// truncate shortens the sender's text to what a message can quote.
func truncate(text string) string {
	end := 64
	if len(text) <= end {
		return text
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
