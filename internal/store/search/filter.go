package search

import (
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
)

// Filter chooses jobs. A field that is not set matches all.
type Filter struct {
	State                                     job.State
	Kind, Tenant, Queue, Schedule, Key, Cause string
	LabelName, LabelValue                     string
	// Error is text in the last error, in any letter case.
	Error string
	// Since and Until bound the last change of state, both included.
	Since, Until time.Time
}

// matches leaves out the key: jobs are found by that, and may have it from a request merged into them.
func (f *Filter) matches(j *job.Job, changedAt time.Time) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	label, labelled := j.Labels[f.LabelName]
	return is(string(f.State), string(j.State)) && is(f.Kind, j.Kind) && is(f.Tenant, j.Tenant) && is(f.Queue, j.Queue) &&
		is(f.Schedule, j.Schedule) && is(f.Cause, j.Cause) &&
		(f.LabelName == "" || labelled && label == f.LabelValue) &&
		(f.Error == "" || strings.Contains(strings.ToLower(lastError(j)), strings.ToLower(f.Error))) &&
		!changedAt.Before(f.Since) && (f.Until.IsZero() || !changedAt.After(f.Until))
}

func lastError(j *job.Job) string {
	if len(j.Errors) == 0 {
		return ""
	}
	return j.Errors[len(j.Errors)-1].Error
}

// indexes names those of lua/lib/pages.lua that hold every match.
func (f *Filter) indexes() []any {
	indexes := []any{"all"}
	if f.State.Finished() {
		indexes[0] = string(f.State)
	} else if f.State != "" {
		indexes[0] = "open"
	}
	if f.Tenant != "" {
		indexes = append(indexes, "tenant:"+f.Tenant)
	}
	if f.Cause != "" {
		indexes = append(indexes, "cause:"+f.Cause)
	}
	return indexes
}

// needle returns text that is in the record of every match, which spares sending most others.
// A field has a tab before it, but none after it if it is the last that is set.
func (f *Filter) needle() string {
	switch {
	case f.Tenant != "":
		return f.Tenant + layout.Separator
	case f.Schedule != "":
		return "\t" + f.Schedule
	case f.Kind != "":
		return "\t" + f.Kind
	case f.Queue != "":
		return layout.Separator + f.Queue + layout.Separator
	}
	return ""
}
