package budget

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestBudget_OneCallerCannotUseItUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(100)
		granted := 0
		for range 20 {
			err := b.Claim("greedy").Take(t.Context(), 10)
			if err == nil {
				granted++
			} else if !errors.Is(err, job.ErrUnavailable) {
				t.Fatal(err)
			}
		}
		if granted != 6 {
			t.Errorf("one caller got %d tenths, want its half and one overdraft", granted)
		}
		if err := b.Claim("modest").Take(t.Context(), 40); err != nil {
			t.Errorf("another caller: %v", err)
		}
	})
}

func TestBudget_RequestsThatEachHoldAPartAllFinishWithinIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total, parts = 100, 30
		b := New(total)
		var held atomic.Int64
		var requests sync.WaitGroup
		for range 50 {
			requests.Go(func() {
				claim := b.Claim("")
				defer claim.Release()
				defer held.Add(-parts)
				for range parts {
					if err := claim.Take(t.Context(), 1); err != nil {
						t.Error(err)
					}
					if now := held.Add(1); now > total+parts {
						t.Errorf("%d bytes are held, want at most the budget and one request", now)
					}
					time.Sleep(time.Millisecond)
				}
			})
		}
		requests.Wait()
	})
}
