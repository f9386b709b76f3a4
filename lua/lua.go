// Package lua holds the scripts that make every change in Redis. Each folder is a subject, with a
// file for each operation; lib/ has the modules that they share.
//
// Every script takes its shard's own key as KEYS[1], and the shard's number and the
// number of shards as its first two arguments. Its first comment lists the rest.
//
// The scripts run on Redis and on miniredis, which rules out a shebang, cjson,
// multiple assignment to existing locals, and unpacking over 1,000 values.
package lua

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed */*.lua
var files embed.FS

var require = regexp.MustCompile(`require\('([a-z_]+)'\)`)

// Sources returns each script by a name such as "job/submit_jobs", with the modules that it requires
// put in front, since Redis has no require of its own. The scripts are not a stable interface.
func Sources() (map[string]string, error) {
	paths, _ := fs.Glob(files, "*/*.lua") // the pattern is well formed
	sources := map[string]string{}
	for _, path := range paths {
		if strings.HasPrefix(path, "lib/") {
			continue
		}
		l := linker{linked: map[string]bool{}}
		body, err := l.link(path)
		if err != nil {
			return nil, err
		}
		sources[strings.TrimSuffix(path, ".lua")] = l.modules.String() + body
	}
	return sources, nil
}

type linker struct {
	modules strings.Builder
	linked  map[string]bool
}

// link returns a file with each require replaced by a local, which it defines first.
func (l *linker) link(path string) (string, error) {
	text, err := files.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("link script: %w", err)
	}
	for _, match := range require.FindAllSubmatch(text, -1) {
		name := string(match[1])
		if l.linked[name] {
			continue
		}
		l.linked[name] = true
		body, err := l.link("lib/" + name + ".lua")
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&l.modules, "local module_%s = (function()\n%send)()\n", name, body)
	}
	return require.ReplaceAllString(string(text), "module_$1"), nil
}
