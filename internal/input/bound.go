package input

import (
	"cmp"

	"github.com/ninesharp/ninesharp/api/job"
)

// TenantWithin is Tenant for a sender who may be bound to one. That one is then the default, and any other is forbidden.
func (v Value) TenantWithin(bound string) string {
	tenant := v.Tenant()
	if bound != "" && tenant != "" && tenant != bound {
		v.fail(job.ErrForbidden, "this token is bound to the tenant %q, and cannot name %q", bound, tenant)
	}
	return cmp.Or(bound, tenant)
}
