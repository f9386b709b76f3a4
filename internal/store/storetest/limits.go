package storetest

import (
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// WithinRate checks the promise of a rate: in any T seconds, at most burst + rate × T jobs start.
// The starts are sorted, and precision is how far rounding may have moved two of them together.
func WithinRate(t TB, starts []time.Duration, rate float64, burst int, precision time.Duration) {
	t.Helper()
	for first := range starts {
		for last := first; last < len(starts); last++ {
			count := last - first + 1
			elapsed := starts[last] - starts[first] + precision
			if float64(count) > float64(burst)+rate*elapsed.Seconds() {
				t.Fatalf("%d jobs started within %v, at a rate of %v a second and a burst of %d", count, elapsed, rate, burst)
			}
		}
	}
}

// MaxRunning returns the change that caps a tenant's running jobs.
func MaxRunning(n int) job.TenantChange { return job.TenantChange{MaxRunning: job.Set(n)} }

// SetTenant changes a tenant's settings.
func (f *Fixture) SetTenant(name string, change job.TenantChange) {
	f.T.Helper()
	f.Must(ErrorOf(f.ChangeTenant(f.Ctx, name, change)))
}

// SetTenantDefaults changes the settings of tenants that have none of their own.
func (f *Fixture) SetTenantDefaults(change job.TenantChange) {
	f.T.Helper()
	f.Must(ErrorOf(f.ChangeTenantDefaults(f.Ctx, change)))
}

// SetQueue changes a queue's settings.
func (f *Fixture) SetQueue(name string, change job.QueueChange) {
	f.T.Helper()
	f.Must(ErrorOf(f.ChangeQueue(f.Ctx, name, change)))
}
