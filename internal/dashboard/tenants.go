package dashboard

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

// settingField is an input of a settings form. Placeholder is the value that applies while it is empty.
type settingField struct{ Name, Label, Help, Value, Placeholder string }

// tenantFields fills in the settings for which isSet is true, and shows the defaults as placeholders.
func tenantFields(settings, defaults job.TenantSettings, isSet func(name string) bool) []settingField {
	fields := []settingField{
		{Name: "max_running", Label: "Cap", Help: "The most jobs running at once."},
		{Name: "rate", Label: "Rate", Help: "Jobs started per second."},
		{Name: "burst", Label: "Burst", Help: "Jobs started at once after a lull."},
		{Name: "weight", Label: "Weight", Help: "Share of the workers, 1 to 1,000."},
		{Name: "max_waiting", Label: "Most waiting", Help: "Submits beyond this are refused."},
	}
	texts := func(s job.TenantSettings) []string {
		return []string{
			formatOptional(s.MaxRunning, strconv.Itoa),
			formatOptional(s.Rate, formatNumber),
			strconv.Itoa(s.Burst),
			strconv.Itoa(s.Weight),
			formatOptional(s.MaxWaiting, strconv.Itoa),
		}
	}
	values, placeholders := texts(settings), texts(defaults)
	for i := range fields {
		fields[i].Placeholder = placeholders[i]
		if isSet(fields[i].Name) {
			fields[i].Value = values[i]
		}
	}
	return fields
}

type tenantRow struct{ job.TenantStatus }

// AtCap reports whether its cap holds jobs back.
func (t tenantRow) AtCap() bool {
	return t.MaxRunning != nil && t.Jobs.Due > 0 && t.Jobs.Running >= int64(*t.MaxRunning)
}

// Full reports whether its submits are being refused.
func (t tenantRow) Full() bool { return t.MaxWaiting != nil && t.Jobs.Waiting >= int64(*t.MaxWaiting) }

type tenantsView struct {
	*request
	client.Page[tenantRow]
	Defaults job.TenantSettings
	Fields   []settingField
}

func loadTenants(req *request) (any, error) {
	view := tenantsView{request: req}
	var page client.Page[job.TenantStatus]
	err := inParallel(
		func() (err error) {
			page, err = req.api.TenantPage(req.ctx, req.Form.Get("cursor"), pageSize)
			return err
		},
		func() (err error) { view.Defaults, err = req.api.TenantDefaults(req.ctx); return err },
	)
	for _, t := range page.Items {
		view.Items = append(view.Items, tenantRow{t})
	}
	view.Next = page.Next
	view.Fields = tenantFields(view.Defaults, job.TenantSettings{Burst: 1, Weight: 1}, func(string) bool { return true })
	return view, err
}

type tenantView struct {
	*request
	tenantRow
	Defaults job.TenantSettings
	Fields   []settingField
}

func loadTenant(req *request) (any, error) {
	view := tenantView{request: req}
	err := inParallel(
		func() (err error) { view.TenantStatus, err = req.api.Tenant(req.ctx, req.Form.Get("name")); return err },
		func() (err error) { view.Defaults, err = req.api.TenantDefaults(req.ctx); return err },
	)
	view.Fields = tenantFields(view.TenantSettings, view.Defaults, func(name string) bool { return slices.Contains(view.Own, name) })
	return view, err
}

func readTenantChange(req *request) (job.TenantChange, error) {
	f := &form{request: req}
	change := job.TenantChange{
		Rate:       setting(f, "rate", f.decimal),
		Burst:      setting(f, "burst", f.integer),
		Paused:     setting(f, "paused", f.boolean),
		MaxRunning: setting(f, "max_running", f.integer),
		Weight:     setting(f, "weight", f.integer),
		MaxWaiting: setting(f, "max_waiting", f.integer),
	}
	return change, f.err
}

func changeTenant(req *request) (actionResult, error) {
	change, err := readTenantChange(req)
	if err != nil {
		return actionResult{}, err
	}
	t, err := req.api.ChangeTenant(req.ctx, req.Form.Get("name"), change)
	return actionResult{link("/ui/tenant", "name", t.Name), changeNotice("tenant", change.Paused, t.Paused)}, err
}

func changeTenantDefaults(req *request) (actionResult, error) {
	change, err := readTenantChange(req)
	if err != nil {
		return actionResult{}, err
	}
	_, err = req.api.ChangeTenantDefaults(req.ctx, change)
	return actionResult{"/ui/tenants", "The defaults are saved."}, err
}

func deleteTenant(req *request) (actionResult, error) {
	name := req.Form.Get("name")
	if trim(req.Form.Get("confirm")) != trim(name) {
		return actionResult{}, job.ErrInvalid.Problem("confirm", "type the tenant's name, “%s”, to delete it", name)
	}
	err := req.api.DeleteTenant(req.ctx, name)
	return actionResult{"/ui/tenants", fmt.Sprintf("The tenant “%s” is deleted. Erasing many jobs takes a little longer.", name)}, err
}
