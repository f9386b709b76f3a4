// Package lua holds the scripts that make every change in Redis. Each folder is a subject, with a
// file for each operation; lib/ has the modules that they share.
//
// Every script takes its shard's own key as KEYS[1], and the shard's number and the
// number of shards as its first two arguments. Its first comment lists the rest.
// Layout.Name stands for a constant, a decoder or an encoder of package internal/layout.
//
// The scripts run on Redis and on miniredis, which rules out a shebang, cjson,
// multiple assignment to existing locals, and unpacking over 1,000 values.
package lua

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/internal/layout"
)

//go:embed */*.lua
var files embed.FS

var (
	requireCall = regexp.MustCompile(`require\('([a-z_]+)'\)`)
	layoutName  = regexp.MustCompile(`\bLayout\.\w+`)
	// Redis calls a script user_script, and miniredis nothing.
	errorLine = regexp.MustCompile(`(?:@?user_script|\B):(\d+)`)
)

// fileMarker and a path make the line before each file's first.
const fileMarker = "--@ "

// Redis has no require, and keeps nothing from one call of a script to the next. This one builds a module
// when it is first required, so a module that is required where it is needed costs other calls nothing.
const (
	beforeModules = layout.LuaPrelude + `
local package = {loaded = {}}
local require
local function build(module)
`
	afterModules = `end
function require(module)
  package.loaded[module] = package.loaded[module] or build(module)
  return package.loaded[module]
end
`
)

// Sources returns each script by a name such as "job/submit_jobs", with the modules that it requires
// put in front. The scripts are not a stable interface.
func Sources() (map[string]string, error) {
	parsed, err := parseFiles()
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for name := range parsed {
		if strings.HasPrefix(name, "lib/") {
			continue
		}
		if sources[name], err = link(parsed, name); err != nil {
			return nil, fmt.Errorf("link %s: %w", name, err)
		}
	}
	return sources, nil
}

// Locate rewrites the error of a script that Sources returned, so that it names files and their lines.
func Locate(source, message string) string {
	lines := strings.Split(source, "\n")
	return errorLine.ReplaceAllStringFunc(message, func(place string) string {
		line, _ := strconv.Atoi(errorLine.FindStringSubmatch(place)[1]) // it is digits
		for i, text := range slices.Backward(lines[:min(line, len(lines))]) {
			if path, found := strings.CutPrefix(text, fileMarker); found {
				return fmt.Sprintf("%s:%d", path, line-i-1)
			}
		}
		return place
	})
}

// A file is a script or a module.
type file struct {
	body     string
	requires []string
}

// parseFiles returns every file by its path, less the extension.
func parseFiles() (map[string]file, error) {
	expressions, err := layout.InLua()
	if err != nil {
		return nil, err
	}
	paths, _ := fs.Glob(files, "*/*.lua") // the pattern is well formed
	parsed := map[string]file{}
	for _, path := range paths {
		text, _ := files.ReadFile(path) // it is embedded
		body := layoutName.ReplaceAllStringFunc(string(text), func(name string) string {
			expression, exists := expressions[strings.TrimPrefix(name, "Layout.")]
			if !exists {
				err = fmt.Errorf("lua/%s: there is no %s", path, name)
			}
			return expression
		})
		f := file{body: fileMarker + "lua/" + path + "\n" + body}
		for _, match := range requireCall.FindAllStringSubmatch(body, -1) {
			f.requires = append(f.requires, match[1])
		}
		parsed[strings.TrimSuffix(path, ".lua")] = f
	}
	return parsed, err
}

func link(parsed map[string]file, script string) (string, error) {
	var source strings.Builder
	source.WriteString(beforeModules)
	linked := map[string]bool{}
	for wanted := slices.Clone(parsed[script].requires); len(wanted) > 0; wanted = wanted[1:] {
		name := wanted[0]
		if linked[name] {
			continue
		}
		linked[name] = true
		module, exists := parsed["lib/"+name]
		if !exists {
			return "", fmt.Errorf("there is no module lib/%s.lua", name)
		}
		fmt.Fprintf(&source, "if module == '%s' then\n%send\n", name, module.body)
		wanted = append(wanted, module.requires...)
	}
	return source.String() + afterModules + parsed[script].body, nil
}
