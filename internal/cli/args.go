package cli

import (
	"slices"
	"strings"
)

// moveCommandFirst lets the flags that find the node stand before the command, where a shell alias puts them.
func moveCommandFirst(args []string) []string {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		switch name {
		case "--json":
		case "--server", "--token", "--ca":
			if !hasValue {
				i++ // its value is the next argument
			}
		default:
			return slices.Concat([]string{args[i]}, args[:i], args[i+1:])
		}
	}
	return args
}

// normalizeHelp accepts the other usual ways of asking for help or the version.
func normalizeHelp(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append([]string{"--help"}, args[1:]...)
	case args[0] == "--version":
		return append([]string{"version"}, args[1:]...)
	}
	return args
}
