package storetest

import (
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
)

// Tenants returns three names, two of which are awkward in a key.
func Tenants() []string { return []string{"acme", "{a} b", "Müller"} }

// AddSchedules stores n schedules, named prefix0000 and so on, spread over Tenants and the owners owner0 and owner1.
func (f *Fixture) AddSchedules(prefix string, n int, next time.Time) {
	f.T.Helper()
	tenants := Tenants()
	puts := make([]store.SchedulePut, n)
	for i := range puts {
		name := store.ScheduleName{Tenant: tenants[i%len(tenants)], Name: fmt.Sprintf("%s%04d", prefix, i)}
		puts[i] = store.SchedulePut{
			Schedule: store.Schedule{ScheduleName: name, Plan: []byte("{}"), Next: next, CreatedAt: f.Now},
			Owner:    fmt.Sprint("owner", i%2),
			Queue:    job.Default,
		}
	}
	for batch := range slices.Chunk(puts, 5000) {
		for _, result := range f.PutSchedules(batch) {
			Equal(f.T, "put", result, store.PutResult{})
		}
	}
}

// TakeDue takes the first shard's due schedules, as a ticker does.
func (f *Fixture) TakeDue(limit int) []store.Schedule {
	f.T.Helper()
	due, _, err := f.Shards()[0].TakeDue(f.Ctx, limit)
	f.Must(err)
	return due
}

// Fire makes a job for each schedule's occasion, moves the schedule on by a minute, and returns how many jobs it made.
func (f *Fixture) Fire(due []store.Schedule, options ...func(*store.Firing)) int {
	f.T.Helper()
	firings := make([]store.Firing, len(due))
	for i, s := range due {
		j := Submission(Tenant(s.Tenant), RunAt(s.Next))
		j.Schedule = s.Name
		j.Occasion = s.Next
		firings[i] = store.Firing{ScheduleName: s.ScheduleName, Version: s.Version, Jobs: []store.Submission{j}, Next: s.Next.Add(time.Minute)}
		for _, option := range options {
			option(&firings[i])
		}
	}
	made, err := f.Shards()[0].Fire(f.Ctx, firings)
	f.Must(err)
	return made
}
