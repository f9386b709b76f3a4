package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

const demoOwner = "ninesharp-demo"

// setStage gives every page of the dashboard something to show.
func setStage(ctx context.Context, c *client.Client) error {
	if _, err := c.ChangeTenant(ctx, demoInitech, job.TenantChange{MaxRunning: job.Set(2)}); err != nil {
		return err
	}
	specs := demoRound(demoFirstOrder)
	for order := range 24 { // a bad deploy, soon mended
		specs = append(specs, chargeCard.New(demoArgs{Order: 900 + order, BrokenUntil: time.Now().Add(10 * time.Second)},
			job.Tenant(demoAcme), job.MaxAttempts(1)))
	}
	for i := range 240 { // the keys keep a restart from adding as many again
		specs = append(specs, sendReminder.New(demoArgs{Order: 500 + i}, job.Tenant(demoGlobex), job.Jitter(24*time.Hour),
			job.ExpiresAfter(time.Hour), job.Key(fmt.Sprintf("reminder-%s-%d", time.Now().Format(time.DateOnly), i))))
	}
	if err := submitDemoJobs(ctx, c, specs); err != nil {
		return err
	}
	results, err := c.PutSchedules(ctx, demoSchedules())
	for _, r := range results {
		err = cmp.Or(err, r.Err)
	}
	return err
}

// demoSchedules has a spike at 9:00 in Berlin. They end by themselves, in case the demo is killed before it deletes them.
func demoSchedules() (specs []job.ScheduleSpec) {
	add := func(tenant, name, cron, zone string, kind job.Kind[demoArgs]) {
		specs = append(specs, job.ScheduleSpec{
			Tenant: tenant, Name: name, Cron: cron, Zone: zone, Missed: job.MissedOnce, Owner: demoOwner,
			EndsAt: new(time.Now().Add(10 * 24 * time.Hour)), Job: kind.New(demoArgs{Seconds: 1}),
		})
	}
	add(demoAcme, "refresh-search", "* * * * *", "UTC", rebuildIndex)
	add(demoAcme, "nightly-payout", "30 2 * * *", "America/New_York", chargeCard)
	add(demoGlobex, "weekly-digest", "0 8 * * MON", "Asia/Kolkata", sendDigest)
	add(demoGlobex, "thumbnails", "@every 10m", "UTC", resizeImage)
	for team := range 120 {
		add(demoUmbrella, fmt.Sprintf("morning-digest/team-%03d", team+1), "0 9 * * *", "Europe/Berlin", sendDigest)
	}
	return specs
}

// clearStage deletes the schedules, whose jobs would otherwise pile up under a later start without the demo.
func clearStage(ctx context.Context, c *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for _, s := range demoSchedules() {
		if err := c.DeleteSchedule(ctx, s.Tenant, s.Name); err != nil && !errors.Is(err, job.ErrNotFound) {
			return err
		}
	}
	return nil
}

func submitDemoJobs(ctx context.Context, c *client.Client, specs []job.Spec) error {
	results, err := c.SubmitMany(ctx, specs)
	for _, r := range results {
		err = cmp.Or(err, r.Err)
	}
	return err
}
