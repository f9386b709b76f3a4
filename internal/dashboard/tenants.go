package dashboard

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// field is an input of a form of settings. An empty one has the value Otherwise.
type field struct{ Name, Label, Help, Value, Otherwise string }

// tenantFields fills in the settings that own names, and shows those of fallback behind the rest.
func tenantFields(s, fallback job.TenantSettings, own func(name string) bool) []field {
	fields := []field{
		{Name: "max_running", Label: "Cap", Help: "The most jobs running at once."},
		{Name: "rate", Label: "Rate", Help: "Jobs started per second."},
		{Name: "burst", Label: "Burst", Help: "Jobs started at once after a lull."},
		{Name: "weight", Label: "Weight", Help: "Share of the workers, 1 to 1,000."},
		{Name: "max_waiting", Label: "Most waiting", Help: "Submits beyond this are refused."},
	}
	texts := func(s job.TenantSettings) []string {
		return []string{optional(s.MaxRunning, strconv.Itoa), optional(s.Rate, number), strconv.Itoa(s.Burst), strconv.Itoa(s.Weight), optional(s.MaxWaiting, strconv.Itoa)}
	}
	values, otherwise := texts(s), texts(fallback)
	for i := range fields {
		if fields[i].Otherwise = otherwise[i]; own(fields[i].Name) {
			fields[i].Value = values[i]
		}
	}
	return fields
}

func optional[T any](value *T, write func(T) string) string {
	if value == nil {
		return ""
	}
	return write(*value)
}

type tenantRow struct{ job.TenantStatus }

// AtCap reports whether its cap holds jobs back.
func (t tenantRow) AtCap() bool {
	return t.MaxRunning != nil && t.Jobs.Due > 0 && t.Jobs.Running >= int64(*t.MaxRunning)
}

// Full reports whether its submits are being refused.
func (t tenantRow) Full() bool { return t.MaxWaiting != nil && t.Jobs.Waiting >= int64(*t.MaxWaiting) }

type tenantsView struct {
	*visit
	client.Page[tenantRow]
	Defaults job.TenantSettings
	Fields   []field
}

func tenants(v *visit) (any, error) {
	view := tenantsView{visit: v}
	var page client.Page[job.TenantStatus]
	err := together(
		func() (err error) { page, err = v.api.TenantPage(v.ctx, v.Form.Get("cursor"), pageSize); return err },
		func() (err error) { view.Defaults, err = v.api.TenantDefaults(v.ctx); return err },
	)
	for _, t := range page.Items {
		view.Items = append(view.Items, tenantRow{t})
	}
	view.Next = page.Next
	view.Fields = tenantFields(view.Defaults, job.TenantSettings{Burst: 1, Weight: 1}, func(string) bool { return true })
	return view, err
}

type tenantView struct {
	*visit
	tenantRow
	Defaults job.TenantSettings
	Fields   []field
}

func oneTenant(v *visit) (any, error) {
	view := tenantView{visit: v}
	err := together(
		func() (err error) { view.TenantStatus, err = v.api.Tenant(v.ctx, v.Form.Get("name")); return err },
		func() (err error) { view.Defaults, err = v.api.TenantDefaults(v.ctx); return err },
	)
	view.Fields = tenantFields(view.TenantSettings, view.Defaults, func(name string) bool { return slices.Contains(view.Own, name) })
	return view, err
}

func readTenantChange(v *visit) (job.TenantChange, error) {
	f := &form{visit: v}
	shared := readQueueChange(f)
	change := job.TenantChange{
		Rate: shared.Rate, Burst: shared.Burst, Paused: shared.Paused,
		MaxRunning: setting(f, "max_running", f.whole), Weight: setting(f, "weight", f.whole), MaxWaiting: setting(f, "max_waiting", f.whole),
	}
	return change, f.err
}

func changeTenant(v *visit) (outcome, error) {
	change, err := readTenantChange(v)
	if err != nil {
		return outcome{}, err
	}
	t, err := v.api.ChangeTenant(v.ctx, v.Form.Get("name"), change)
	return outcome{link("/ui/tenant", "name", t.Name), changed("tenant", change.Paused, t.Paused)}, err
}

func changeTenantDefaults(v *visit) (outcome, error) {
	change, err := readTenantChange(v)
	if err == nil {
		_, err = v.api.ChangeTenantDefaults(v.ctx, change)
	}
	return outcome{"/ui/tenants", "The defaults are saved."}, err
}

func deleteTenant(v *visit) (outcome, error) {
	name := v.Form.Get("name")
	if trim(v.Form.Get("confirm")) != trim(name) {
		return outcome{}, job.ErrInvalid.Problem("confirm", "type the tenant's name, “%s”, to delete it", name)
	}
	return outcome{"/ui/tenants", fmt.Sprintf("The tenant “%s” is deleted. Erasing many jobs takes a little longer.", name)}, v.api.DeleteTenant(v.ctx, name)
}
