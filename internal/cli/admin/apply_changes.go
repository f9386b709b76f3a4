package admin

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/manifest"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// What apply does to a schedule.
const (
	created   = "create"
	updated   = "update"
	removed   = "delete"
	unchanged = "none"
)

// change is a schedule, and what apply does to it.
type change struct {
	job.Schedule
	Change string `json:"change"`

	item        manifest.Item
	differences []string
}

func changeOf(item manifest.Item, d draft) change {
	c := change{Schedule: d.Schedule, Change: created, item: item}
	if d.Current != nil {
		c.differences = differences("", settingsOf(*d.Current), settingsOf(d.Schedule))
		c.Change = cmp.Or(when(len(c.differences) > 0, updated), unchanged)
	}
	return c
}

func settingsOf(s job.Schedule) gjson.Result {
	data, _ := plainjson.Marshal(struct { // it came as JSON
		job.Plan
		Paused bool `json:"paused"`
	}{s.Plan, s.Paused})
	return gjson.ParseBytes(data)
}

// differences returns a line for each setting under a path that is not the same. A payload counts as one.
func differences(path string, before, after gjson.Result) (lines []string) {
	if before.Raw == after.Raw {
		return nil
	}
	if !before.IsObject() || !after.IsObject() || path == "job.payload" {
		was, is := fromFirstDifference(cmp.Or(before.Raw, "null"), cmp.Or(after.Raw, "null"))
		return []string{fmt.Sprintf("%s: %s -> %s", path, output.Truncate(was, errorWidth), output.Truncate(is, errorWidth))}
	}
	seen := map[string]bool{}
	for _, name := range append(after.Get("@keys").Array(), before.Get("@keys").Array()...) {
		if step := gjson.Escape(name.Str); !seen[step] {
			seen[step] = true
			lines = append(lines, differences(strings.TrimPrefix(path+"."+name.Str, "."), before.Get(step), after.Get(step))...)
		}
	}
	return lines
}

// fromFirstDifference drops most of a long start that two texts share, so that clipping leaves what differs.
func fromFirstDifference(a, b string) (string, string) {
	x, y, same := []rune(a), []rune(b), 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	if skip := same - errorWidth/3; same > errorWidth*2/3 {
		return "…" + string(x[skip:]), "…" + string(y[skip:])
	}
	return a, b
}

func showChanges(r *remote, changes []change, dryRun bool) error {
	r.progress.Clear()
	t, counts := output.NewTable(r.Stdout), map[string]int{}
	for _, c := range changes {
		if counts[c.Change]++; r.json {
			if err := r.PrintJSON(c); err != nil {
				return err
			}
			continue
		}
		name := c.Name + when(c.Tenant != job.Default, " (tenant "+c.Tenant+")")
		if c.Change != unchanged {
			t.Add(c.Change, name+when(c.Change == created, ", next run: "+nextRun(c.Schedule)))
		}
		for _, line := range c.differences {
			t.Add("", "  "+line)
		}
	}
	if summary := "Created %d, updated %d, deleted %d; %d unchanged."; !r.json {
		if dryRun {
			summary = "Would create %d, update %d, delete %d; %d unchanged."
		}
		t.Add(fmt.Sprintf(summary, counts[created], counts[updated], counts[removed], counts[unchanged]))
	}
	return t.Flush()
}
