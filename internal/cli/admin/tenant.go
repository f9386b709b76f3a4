package admin

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

type TenantCommand struct {
	remoteFlags
	List     tenantListCommand     `cmd:"" default:"1" help:"List the tenants that have a job or a setting."`
	Get      tenantGetCommand      `cmd:"" help:"Show a tenant's limits and counts."`
	Set      tenantSetCommand      `cmd:"" help:"Change a tenant's limits."`
	Defaults tenantDefaultsCommand `cmd:"" help:"Show or change the limits of tenants that have none of their own."`
	Pause    tenantPauseCommand    `cmd:"" help:"Start none of a tenant's jobs."`
	Resume   tenantResumeCommand   `cmd:"" help:"End a pause."`
	Delete   tenantDeleteCommand   `cmd:"" help:"Erase a tenant's jobs, schedules, keys, settings and tokens."`
}

func (*TenantCommand) Help() string {
	return output.Examples("tenant list", "tenant set acme --max-running 10")
}

type tenantListCommand struct{}

func (*tenantListCommand) Help() string { return output.Examples("tenant list") }

func (*tenantListCommand) Run(ctx context.Context, r *remote) error {
	return columns[job.TenantStatus]{
		plural: "tenants",
		titles: []string{"NAME", "WAITING", "DUE", "RUNNING", "DEAD", "MAX RUNNING", "MAX WAITING", "RATE", "WEIGHT", "STATE"},
		cells: func(s job.TenantStatus) []string {
			return []string{s.Name, digits(s.Jobs.Waiting), digits(s.Jobs.Due), digits(s.Jobs.Running), digits(s.Jobs.Dead),
				optional(s.MaxRunning, digits), optional(s.MaxWaiting, digits), optional(s.Rate, rateText), digits(s.Weight), pauseText(s.Paused)}
		},
	}.print(r, r.node.Tenants(ctx))
}

func pauseText(paused bool) string { return cmp.Or(when(paused, "paused"), "active") }

type tenantName struct {
	Name string `arg:"" help:"The tenant."`
}

// show shows the tenant, after a change unless that is nil.
func (n tenantName) show(ctx context.Context, r *remote, change any) error {
	answer, err := askSettings[job.TenantStatus](ctx, r, "tenants", n.Name, change)
	if err != nil {
		return err
	}
	return r.show(answer, func(t *output.Table) {
		t.Add("Tenant", answer.value.Name)
		describeLimits(t, answer.value.TenantSettings, func(field string) string { return when(!slices.Contains(answer.value.Own, field), " (default)") })
		describeStates(t, answer.value.Jobs)
	})
}

func describeLimits(t *output.Table, s job.TenantSettings, origin func(field string) string) {
	t.Add("Max running", cmp.Or(optional(s.MaxRunning, digits), "no limit")+origin("max_running"))
	t.Add("Max waiting", cmp.Or(optional(s.MaxWaiting, digits), "no limit")+origin("max_waiting"))
	t.Add("Rate", cmp.Or(optional(s.Rate, rateText), "no limit")+origin("rate"))
	t.Add("Burst", digits(s.Burst)+origin("burst"))
	t.Add("Weight", digits(s.Weight)+origin("weight"))
	t.Add("Paused", strconv.FormatBool(s.Paused)+origin("paused"))
}

type tenantGetCommand struct{ tenantName }

func (*tenantGetCommand) Help() string { return output.Examples("tenant get acme") }

func (c *tenantGetCommand) Run(ctx context.Context, r *remote) error { return c.show(ctx, r, nil) }

type tenantFlags struct {
	MaxRunning *setting `json:"max_running,omitempty" scoped:"" placeholder:"N" help:"How many of its jobs may run at once."`
	MaxWaiting *setting `json:"max_waiting,omitempty" scoped:"" placeholder:"N" help:"How many may wait before more are refused."`
	Weight     *setting `json:"weight,omitempty" scoped:"" placeholder:"N" help:"Its share of the workers, 1 to 1,000."`
	paceFlags
}

type tenantSetCommand struct {
	tenantName
	tenantFlags
}

func (*tenantSetCommand) Help() string {
	return clearingHelp + output.Examples("tenant set acme --max-running 10 --rate 50 --burst 100", "tenant set acme --rate default")
}

func (c *tenantSetCommand) Run(ctx context.Context, r *remote) error {
	if c.tenantFlags == (tenantFlags{}) {
		return output.UsageErrorf("there is nothing to change; give a setting such as --max-running or --rate")
	}
	return c.show(ctx, r, c.tenantFlags)
}

type tenantDefaultsCommand struct{ tenantFlags }

func (*tenantDefaultsCommand) Help() string {
	return clearingHelp + output.Examples("tenant defaults", "tenant defaults --max-waiting 100000")
}

func (c *tenantDefaultsCommand) Run(ctx context.Context, r *remote) error {
	var change any
	if c.tenantFlags != (tenantFlags{}) {
		change = c.tenantFlags
	}
	answer, err := ask[job.TenantSettings](ctx, r, readOrChange("/v1/tenant-defaults", change), change)
	if err != nil {
		return err
	}
	return r.show(answer, func(t *output.Table) { describeLimits(t, answer.value, func(string) string { return "" }) })
}

type tenantPauseCommand struct{ tenantName }

func (*tenantPauseCommand) Help() string { return output.Examples("tenant pause acme") }

func (c *tenantPauseCommand) Run(ctx context.Context, r *remote) error {
	return c.show(ctx, r, pauseFlags(true))
}

type tenantResumeCommand struct{ tenantName }

func (*tenantResumeCommand) Help() string { return output.Examples("tenant resume acme") }

func (c *tenantResumeCommand) Run(ctx context.Context, r *remote) error {
	return c.show(ctx, r, pauseFlags(false))
}

type tenantDeleteCommand struct {
	tenantName
	Yes bool `scoped:"" help:"Go ahead. It cannot be undone."`
}

func (*tenantDeleteCommand) Help() string { return output.Examples("tenant delete acme --yes") }

func (c *tenantDeleteCommand) Run(ctx context.Context, r *remote) error {
	if !c.Yes {
		return output.UsageErrorf("this erases every job, schedule, key, setting and token of %q for good; add --yes to go ahead", c.Name)
	}
	if err := r.node.DeleteTenant(ctx, c.Name); err != nil {
		return err
	}
	return r.done(deleted(c.Name), "Deleted the tenant %s. A large one is erased in the background.", c.Name)
}
