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
	parsed, err := parseFiles()
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for name, script := range parsed {
		if strings.HasPrefix(name, "lib/") {
			continue
		}
		l := linker{files: parsed, defined: map[string]bool{}}
		if err := l.define(script.requires); err != nil {
			return nil, fmt.Errorf("link %s: %w", name, err)
		}
		sources[name] = l.modules.String() + script.body
	}
	return sources, nil
}

// A file is a script or a module. In its body, each require is replaced by the name of a local.
type file struct {
	body     string
	requires []string
}

// parseFiles returns every file by its path, less the extension.
func parseFiles() (map[string]file, error) {
	paths, _ := fs.Glob(files, "*/*.lua") // the pattern is well formed
	parsed := map[string]file{}
	for _, path := range paths {
		text, err := files.ReadFile(path)
		if err != nil {
			return nil, err
		}
		f := file{body: require.ReplaceAllString(string(text), "module_$1")}
		for _, match := range require.FindAllStringSubmatch(string(text), -1) {
			f.requires = append(f.requires, match[1])
		}
		parsed[strings.TrimSuffix(path, ".lua")] = f
	}
	return parsed, nil
}

// A linker collects the modules of one script.
type linker struct {
	files   map[string]file
	defined map[string]bool
	modules strings.Builder
}

// define writes a local for each of some modules, after the locals of those that it requires.
func (l *linker) define(names []string) error {
	for _, name := range names {
		if l.defined[name] {
			continue
		}
		l.defined[name] = true
		module, exists := l.files["lib/"+name]
		if !exists {
			return fmt.Errorf("there is no module lib/%s.lua", name)
		}
		if err := l.define(module.requires); err != nil {
			return err
		}
		fmt.Fprintf(&l.modules, "local module_%s = (function()\n%send)()\n", name, module.body)
	}
	return nil
}
