// Package flags has the flags, and the kinds of value, that several commands share.
package flags

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/internal/node"
)

// EnvPrefix starts the name of each flag's environment variable.
const EnvPrefix = "NINESHARP"

// TLSFiles gathers the paths from three flags.
func TLSFiles(ca, cert, key string) node.TLSFiles {
	return node.TLSFiles{CA: ExpandHome(ca), Cert: ExpandHome(cert), Key: ExpandHome(key)}
}

// ExpandHome expands ~/, which a shell does not do in --data=~/jobs and in a quoted variable.
func ExpandHome(path string) string {
	if strings.HasPrefix(path, "~/") {
		return kong.ExpandPath(path)
	}
	return path
}

// Find returns the flag of a command that a word such as --zone names, or nil.
func Find(command *kong.Node, word string) *kong.Flag {
	for _, flag := range slices.Concat(command.AllFlags(true)...) {
		if "--"+flag.Name == word {
			return flag
		}
	}
	return nil
}

// TimesGiven counts how often a flag is on the command line.
func TimesGiven(command *kong.Context, name string) (count int) {
	for _, step := range command.Path {
		if step.Flag != nil && step.Flag.Name == name {
			count++
		}
	}
	return count
}
