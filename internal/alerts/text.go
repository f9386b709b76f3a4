package alerts

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store/stats"
)

func describeDead(byKind map[string]int64) message {
	top, total := topAndTotal(byKind)
	text := plural(total, "job") + " died."
	switch {
	case byKind[top] == total && top != stats.Rest:
		text = fmt.Sprintf("%s of kind %s died.", plural(total, "job"), codeSpan(top))
	case top != stats.Rest:
		text = fmt.Sprintf("%s died, %s of kind %s.", plural(total, "job"), formatCount(byKind[top]), codeSpan(top))
	}
	return message{text + " See why on the dashboard, or with `ninesharp job list --state dead`.", total}
}

func describeSkipped(bySchedule map[string]int64) message {
	top, total := topAndTotal(bySchedule)
	schedule := stats.ScheduleOf(top)
	name := codeSpan(schedule.Name)
	if schedule.Tenant != job.Default {
		name += " of tenant " + codeSpan(schedule.Tenant)
	}
	text := fmt.Sprintf("Schedules skipped %s.", plural(total, "occasion"))
	switch {
	case bySchedule[top] == total && top != stats.Rest:
		text = fmt.Sprintf("Schedule %s skipped %s.", name, plural(total, "occasion"))
	case top != stats.Rest:
		text = fmt.Sprintf("Schedules skipped %s, and %s skipped %s of them.", plural(total, "occasion"), name, formatCount(bySchedule[top]))
	}
	return message{text + " A schedule skips when it is too late to fire, or when its last job has not finished.", total}
}

// topAndTotal returns the name with the highest count, which is stats.Rest only if there is no other, and the total.
func topAndTotal(counts map[string]int64) (top string, total int64) {
	top = stats.Rest
	for name, n := range counts {
		total += n
		if name == stats.Rest {
			continue
		}
		winsTie := n == counts[top] && name < top
		if top == stats.Rest || n > counts[top] || winsTie {
			top = name
		}
	}
	return top, total
}

// Chat services act on mentions and links even inside a code span, and no one escape works in all of
// them, so these get look-alikes.
var lookAlikes = strings.NewReplacer("`", "ˋ", "<", "‹", ">", "›", "@", "＠", "://", "∶//")

// codeSpan formats a user's text as a code span. The text cannot end the span, mention anyone or make a link.
func codeSpan(name string) string {
	return "`" + strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, lookAlikes.Replace(name)) + "`"
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return formatCount(n) + " " + noun
}

func formatCount(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", formatCount(n/1000), n%1000)
}
