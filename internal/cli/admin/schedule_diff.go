package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/manifest"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// What apply does to a schedule.
const (
	changeCreate = "create"
	changeUpdate = "update"
	changeDelete = "delete"
	changeNone   = "none"
)

// change is a schedule, and what apply does to it.
type change struct {
	job.Schedule
	Change string `json:"change"`

	item        manifest.Item
	differences []string
}

func newChange(item manifest.Item, answer dryRunAnswer) change {
	c := change{Schedule: answer.Schedule, Change: changeCreate, item: item}
	if answer.Current == nil {
		return c
	}
	c.differences = diff("", settingsJSON(*answer.Current), settingsJSON(answer.Schedule))
	if len(c.differences) > 0 {
		c.Change = changeUpdate
	} else {
		c.Change = changeNone
	}
	return c
}

// settingsJSON returns the part of a schedule that a file can set.
func settingsJSON(sched job.Schedule) gjson.Result {
	settings := struct {
		job.Plan
		Paused bool `json:"paused"`
	}{sched.Plan, sched.Paused}
	data, _ := plainjson.Marshal(settings) // it came as JSON
	return gjson.ParseBytes(data)
}

// diff returns a line for each setting under a path that is not the same. A payload counts as one setting.
func diff(path string, before, after gjson.Result) (lines []string) {
	if before.Raw == after.Raw {
		return nil
	}
	if !before.IsObject() || !after.IsObject() || path == "job.payload" {
		from, to := trimCommonStart(cmp.Or(before.Raw, "null"), cmp.Or(after.Raw, "null"))
		return []string{fmt.Sprintf("%s: %s -> %s", path, output.Truncate(from, maxCellWidth), output.Truncate(to, maxCellWidth))}
	}
	seen := map[string]bool{}
	for _, key := range slices.Concat(after.Get("@keys").Array(), before.Get("@keys").Array()) {
		if seen[key.Str] {
			continue
		}
		seen[key.Str] = true
		child := strings.TrimPrefix(path+"."+key.Str, ".")
		query := gjson.Escape(key.Str)
		lines = append(lines, diff(child, before.Get(query), after.Get(query))...)
	}
	return lines
}

// trimCommonStart drops most of a long start that two texts share, so that truncating them leaves what differs.
func trimCommonStart(a, b string) (string, string) {
	const longStart, kept = maxCellWidth * 2 / 3, maxCellWidth / 3
	x, y := []rune(a), []rune(b)
	common := 0
	for common < min(len(x), len(y)) && x[common] == y[common] {
		common++
	}
	if common <= longStart {
		return a, b
	}
	return "…" + string(x[common-kept:]), "…" + string(y[common-kept:])
}

func showChanges(s *session, changes []change, dryRun bool) error {
	s.progress.Clear()
	for _, c := range changes {
		if c.Change != changeDelete {
			s.noteRemarks(c.Name, c.Remarks)
		}
	}
	if s.json {
		for _, c := range changes {
			if err := s.PrintJSON(c); err != nil {
				return err
			}
		}
		return nil
	}
	t := output.NewTable(s.Stdout)
	counts := map[string]int{}
	for _, c := range changes {
		counts[c.Change]++
		if c.Change != changeNone {
			describeChange(t, c)
		}
	}
	summary := "Created %d, updated %d, deleted %d; %d unchanged."
	if dryRun {
		summary = "Would create %d, update %d, delete %d; %d unchanged."
	}
	t.Add(fmt.Sprintf(summary, counts[changeCreate], counts[changeUpdate], counts[changeDelete], counts[changeNone]))
	return t.Flush()
}

func describeChange(t *output.Table, c change) {
	text := c.Name
	if c.Tenant != job.Default {
		text += " (tenant " + c.Tenant + ")"
	}
	if c.Change == changeCreate {
		text += ", next run: " + formatNextRun(c.Schedule)
	}
	t.Add(c.Change, text)
	for _, line := range c.differences {
		t.Add("", "  "+line)
	}
}
