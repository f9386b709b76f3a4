package storetest

import "github.com/ninesharp/ninesharp/api/job"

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
