package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store"
)

// readScheduleAt is read for a route under one schedule.
func readScheduleAt(c echo.Context, body func(input.Object)) (tenant, name string, err error) {
	name, err = readNamed(c, job.CheckName, func(o input.Object) { tenant = readTenant(c, o) }, body)
	return cmp.Or(tenant, job.Default), name, err
}

func (s *server) listSchedules(c echo.Context) error {
	var p page
	var filter store.ScheduleFilter
	err := read(c, func(o input.Object) {
		p.read(o)
		filter.Tenant, filter.Owner = readTenant(c, o), o.Get("owner").Name()
	}, nothing)
	if err != nil {
		return err
	}
	filter.After, filter.Limit = p.after, p.size()
	schedules, next, err := s.schedules.List(c.Request().Context(), filter)
	return answer(c, pageBefore(next, "schedules", schedules), err)
}

func (s *server) getSchedule(c echo.Context) error {
	tenant, name, err := readScheduleAt(c, nothing)
	if err != nil {
		return err
	}
	schedule, err := s.schedules.Get(c.Request().Context(), tenant, name)
	return answer(c, schedule, err)
}

func (s *server) pauseSchedule(c echo.Context) error {
	var paused bool
	tenant, name, err := readScheduleAt(c, func(o input.Object) { paused = o.Need("paused").Bool() })
	if err != nil {
		return err
	}
	schedule, err := s.schedules.SetPaused(c.Request().Context(), tenant, name, paused)
	return answer(c, schedule, err)
}

func (s *server) deleteSchedule(c echo.Context) error {
	tenant, name, err := readScheduleAt(c, nothing)
	if err != nil {
		return err
	}
	if err := s.schedules.Delete(c.Request().Context(), tenant, name); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

func (s *server) triggerSchedule(c echo.Context) error {
	key, err := headerKey(c.Request())
	if err != nil {
		return err
	}
	tenant, name, err := readScheduleAt(c, nothing)
	if err != nil {
		return err
	}
	j, err := s.schedules.Trigger(c.Request().Context(), tenant, name, key)
	if err != nil {
		return err
	}
	locate(c, "/v1/jobs/", j.ID)
	return reply(c, createdIf(!j.Duplicate), shown(j))
}

func (s *server) backfillSchedule(c echo.Context) error {
	var from, to time.Time
	var force bool
	tenant, name, err := readScheduleAt(c, func(o input.Object) {
		from, to = readRange(o.Need("from"), o.Need("to"), o.Get("zone").Zone())
		force = o.Get("force").Bool()
	})
	if err != nil {
		return err
	}
	count, err := s.schedules.Backfill(c.Request().Context(), tenant, name, from, to, force)
	return answer(c, map[string]int{"count": count}, err)
}
