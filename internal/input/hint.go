package input

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// hint says what may have been meant by a name that is not among the known.
func hint(name string, known []string) string {
	if len(known) == 0 {
		return "none is taken here"
	}
	name = fold(clip(name))
	nearest, least := "", 1+min(2, (len(name)+1)/2)+len(name)/10
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(name, fold(candidate)); d < least {
			nearest, least = candidate, d
		}
	}
	if ours := synonym(name); least > 0 && slices.Contains(known, ours) {
		nearest = ours
	}
	if nearest == "" {
		return "expected " + either(distinct(known))
	}
	return "did you mean " + strconv.Quote(nearest) + "?"
}

// fold makes runAt, RUN_AT and run-at alike.
func fold(name string) string {
	return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(name))
}

// synonym translates the words of other job systems.
func synonym(folded string) string {
	switch folded {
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

// either lists choices as "a, b or c".
func either(choices []string) string {
	last := len(choices) - 1
	if last == 0 {
		return choices[0]
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// clip shortens the sender's text to what a message can quote.
func clip(text string) string {
	end := 64
	if len(text) <= end {
		return text
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
