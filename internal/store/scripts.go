package store

import (
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/lua"
)

// scripts holds each file of package lua by its name.
type scripts map[string]*redis.Script

var loadScripts = sync.OnceValues(func() (scripts, error) { return compile(func(source string) string { return source }) })

// compile passes each source through edit, which is how tests replace the clock.
func compile(edit func(source string) string) (scripts, error) {
	sources, err := lua.Sources()
	all := scripts{}
	for name, source := range sources {
		all[name] = redis.NewScript(edit(source))
	}
	return all, err
}
