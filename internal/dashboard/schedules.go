package dashboard

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

const occasionsShown = 8

// zoned is a schedule with its zone loaded.
type zoned struct {
	job.Schedule
	Location *time.Location
}

// Link returns the address of the schedule's page.
func (s zoned) Link() string { return link("/ui/schedule", "tenant", s.Tenant, "name", s.Name) }

type zones map[string]*time.Location

func (known zones) load(s job.Schedule) zoned {
	if known[s.Zone] == nil {
		known[s.Zone] = zoneOrUTC(s.Zone)
	}
	return zoned{s, known[s.Zone]}
}

type schedulesView struct {
	*visit
	client.Page[zoned]
	Filtered bool
}

func schedules(v *visit) (any, error) {
	filter := client.ScheduleFilter{Tenant: v.Form.Get("tenant"), Owner: v.Form.Get("owner")}
	page, err := v.api.SchedulePage(v.ctx, filter, v.Form.Get("cursor"), pageSize)
	view, known := schedulesView{visit: v, Filtered: filter != client.ScheduleFilter{}}, zones{}
	for _, s := range page.Items {
		view.Items = append(view.Items, known.load(s))
	}
	if view.Next = page.Next; filter.Owner != "" {
		v.Every = slowUpdates
	}
	return view, err
}

type scheduleView struct {
	*visit
	It        zoned
	Occasions []job.Time
}

func oneSchedule(v *visit) (any, error) {
	tenant, name := v.schedule()
	s, err := v.api.Schedule(v.ctx, tenant, name)
	view := scheduleView{visit: v, It: zones{}.load(s)}
	if err != nil || s.NextRunAt.IsZero() {
		return view, err
	}
	// Counting on from the next occasion keeps the phase of an @every rule.
	later, err := v.api.Preview(v.ctx, s.Rule, s.NextRunAt.Time, occasionsShown-1)
	view.Occasions = []job.Time{s.NextRunAt}
	for _, at := range later {
		if s.EndsAt.IsZero() || !at.After(s.EndsAt.Time) {
			view.Occasions = append(view.Occasions, job.Time{Time: at})
		}
	}
	return view, err
}

// schedule returns the tenant and the name of the schedule that a query or a form is about.
func (v *visit) schedule() (tenant, name string) {
	return cmp.Or(v.Form.Get("tenant"), v.Who.Tenant, job.Default), v.Form.Get("name")
}

func pauseSchedule(v *visit) (outcome, error) {
	change, notice := v.api.ResumeSchedule, "The schedule is resumed."
	if (&form{visit: v}).flag("paused") {
		change, notice = v.api.PauseSchedule, "The schedule is paused. Occasions during the pause will never run."
	}
	tenant, name := v.schedule()
	s, err := change(v.ctx, tenant, name)
	return outcome{zoned{Schedule: s}.Link(), notice}, err
}

func triggerSchedule(v *visit) (outcome, error) {
	tenant, name := v.schedule()
	j, err := v.api.Trigger(v.ctx, tenant, name)
	return outcome{jobLink(j.ID), "The schedule made this job, due now."}, err
}

func backfillSchedule(v *visit) (outcome, error) {
	tenant, name := v.schedule()
	found, err := v.api.Schedule(v.ctx, tenant, name)
	if err != nil {
		return outcome{}, err
	}
	f, s := &form{visit: v}, zones{}.load(found)
	request := client.BackfillRequest{From: f.instant("from", s.Location), To: f.instant("to", s.Location), Force: f.flag("force")}
	if f.err != nil {
		return outcome{}, f.err
	}
	made, err := v.api.Backfill(v.ctx, tenant, name, request)
	return outcome{s.Link(), fmt.Sprintf("The backfill made %s.", plural(made, "job"))}, err
}

func deleteSchedule(v *visit) (outcome, error) {
	tenant, name := v.schedule()
	return outcome{"/ui/schedules", fmt.Sprintf("The schedule “%s” is deleted.", name)}, v.api.DeleteSchedule(v.ctx, tenant, name)
}
