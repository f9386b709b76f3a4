package store

import (
	"errors"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/lua"
)

type scripts struct {
	open, submit, dispatch, sync, lease, finish, renew, release           *redis.Script
	cancel, edit, replay, sweep, get, getLease, find, queues              *redis.Script
	tenants, workers, setTenant, setQueue, erase, lend, borrow            *redis.Script
	getSchedules, listSchedules, putSchedules, deleteSchedule, take, fire *redis.Script
}

var loadScripts = sync.OnceValues(func() (scripts, error) { return compile(lua.Source) })

func compile(sourceOf func(name string) (string, error)) (scripts, error) {
	var failed error
	load := func(name string) *redis.Script {
		source, err := sourceOf(name)
		failed = errors.Join(failed, err)
		return redis.NewScript(source)
	}
	all := scripts{
		open:      load("open"),
		submit:    load("submit"),
		dispatch:  load("dispatch"),
		sync:      load("sync"),
		lease:     load("lease"),
		finish:    load("finish"),
		renew:     load("renew"),
		release:   load("release"),
		cancel:    load("cancel"),
		edit:      load("edit"),
		replay:    load("replay"),
		sweep:     load("sweep"),
		get:       load("get"),
		getLease:  load("getlease"),
		find:      load("find"),
		queues:    load("queues"),
		tenants:   load("tenants"),
		workers:   load("workers"),
		setTenant: load("settenant"),
		setQueue:  load("setqueue"),
		erase:     load("erase"),
		lend:      load("lend"),
		borrow:    load("borrow"),

		getSchedules:   load("getschedules"),
		listSchedules:  load("listschedules"),
		putSchedules:   load("putschedules"),
		deleteSchedule: load("deleteschedule"),
		take:           load("take"),
		fire:           load("fire"),
	}
	return all, failed
}
