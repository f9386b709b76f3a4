package dashboard

import (
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

// term is one filter, as its input shows it.
type term struct{ Name, Value string }

// terms is a filter as it was typed. An input left empty is no term.
type terms []term

func readFilter(f *form) (given terms, filter job.Filter) {
	for _, name := range []string{"state", "kind", "tenant", "queue", "error", "schedule", "key", "label", "since", "until", "cause"} {
		value := f.Form.Get(name)
		switch {
		case len(f.Form[name]) > 1:
			f.refuse(name, "it is given more than once")
		case value == "":
			continue
		case name == "state":
			value = strings.ToLower(value)
			filter = filter.State(job.State(value))
		case name == "since":
			filter = filter.Since(f.instant(name, f.now.Location()))
		case name == "until":
			filter = filter.Until(f.instant(name, f.now.Location()))
		default:
			filter = filter.With(name, value)
		}
		given = append(given, term{name, value})
	}
	return given, filter
}

// Get returns a term's value, or "".
func (ts terms) Get(name string) string {
	if i := slices.IndexFunc(ts, func(t term) bool { return t.Name == name }); i >= 0 {
		return ts[i].Value
	}
	return ""
}

// Any reports whether one of the names is given.
func (ts terms) Any(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return ts.Get(name) != "" })
}

// Beyond reports whether any term but the named ones is given.
func (ts terms) Beyond(names ...string) bool {
	return slices.ContainsFunc(ts, func(t term) bool { return !slices.Contains(names, t.Name) })
}

// Link returns a path with the terms as its query, and then the given names and values.
func (ts terms) Link(path string, pairs ...any) string {
	var all []any
	for _, t := range ts {
		all = append(all, t.Name, t.Value)
	}
	return link(path, append(all, pairs...)...)
}

// only returns the filter of one term.
func only(name, value string) terms { return terms{{name, value}} }
