package attempt

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Package worker tests the rest, as its users see it.

func TestRun_AllocatesNothingIfNothingIsSaved(t *testing.T) {
	a := new(Attempt)
	ctx := t.Context()
	handle := func(context.Context) error { return nil }
	done := func(job.Report) {}
	if n := testing.AllocsPerRun(100, func() { a.Run(ctx, handle, done) }); n != 0 {
		t.Errorf("got %v allocations, want 0", n)
	}
}

// progressLog fails its first save.
type progressLog []float64

func (l *progressLog) Save(save job.Save) error {
	*l = append(*l, *save.Progress)
	if len(*l) == 1 {
		return job.ErrUnavailable
	}
	return nil
}

func TestProgress_SavedOnceASecondAndAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var saved progressLog
		a := &Attempt{Job: new(job.Job), Saver: &saved}
		a.Run(t.Context(), func(context.Context) error {
			for i := range 1001 {
				time.Sleep(3 * time.Millisecond)
				_ = a.Progress(float64(i) / 1000)
			}
			return nil
		}, func(job.Report) {})
		if want := (progressLog{0.333, 0.666, 1}); !slices.Equal(saved, want) {
			t.Errorf("got %v, want %v", saved, want)
		}
	})
}

func TestProgress_SentAgainAfterAFailedSave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var saved progressLog
		a := &Attempt{Job: new(job.Job), Saver: &saved}
		a.Run(t.Context(), func(context.Context) error {
			defer time.Sleep(time.Minute)
			return a.Progress(0.5)
		}, func(job.Report) {})
		if want := (progressLog{0.5, 0.5}); !slices.Equal(saved, want) {
			t.Errorf("got %v, want %v", saved, want)
		}
	})
}
