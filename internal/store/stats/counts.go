package stats

import "github.com/ninesharp/ninesharp/internal/layout"

// Rest is the name under which all the names that there was no room for are counted.
const Rest = layout.CounterRest

// counts is a set of counters by name, as lua/lib/counters.lua keeps one in Redis.
type counts map[string]int64

func (c *counts) add(name string, n int) {
	if *c == nil {
		*c = counts{}
	}
	isNew := (*c)[name] == 0
	if isNew && len(*c) >= layout.MaxCounterNames {
		name = Rest
	}
	(*c)[name] += int64(n)
}

func (c counts) sum() int64 {
	var total int64
	for _, n := range c {
		total += n
	}
	return total
}

// appendTo appends the list that Counters.add takes from a script's arguments.
func (c counts) appendTo(args []any) []any {
	args = append(args, len(c))
	for name, n := range c {
		args = append(args, name, n)
	}
	return args
}

// merge adds up sets name by name.
func merge(sets []counts) counts {
	merged := counts{}
	for _, set := range sets {
		for name, n := range set {
			merged[name] += n
		}
	}
	return merged
}
