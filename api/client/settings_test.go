package client_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestSettings_SetClearedOrLeftAlone(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := newFixture(t).client
	must(c.ChangeTenantDefaults(ctx, job.TenantChange{MaxRunning: job.Set(9)}))
	for _, name := range []string{"a/b", "..", "100%"} {
		must(c.ChangeTenant(ctx, name, job.TenantChange{MaxRunning: job.Set(0), Weight: job.Set(2)}))
		must(c.ChangeTenant(ctx, name, job.TenantChange{MaxRunning: job.Clear[int]()}))
		if got := must(c.Tenant(ctx, name)); got.Name != name || *got.MaxRunning != 9 || got.Weight != 2 {
			t.Errorf("got %+v for %q", got, name)
		}
	}
	must(c.ChangeQueue(ctx, "mail", job.QueueChange{Rate: job.Set(0.5)}))
	if got := must(c.Queue(ctx, "mail")); *got.Rate != 0.5 || *must(c.TenantDefaults(ctx)).MaxRunning != 9 {
		t.Errorf("got %+v", got)
	}
	if err := c.DeleteTenant(ctx, "a/b"); err != nil || len(must(c.Tenant(ctx, "a/b")).Own) != 0 {
		t.Errorf("its settings outlived its deletion: %v", err)
	}
	if _, err := c.Tenant(ctx, ""); !errors.Is(err, job.ErrInvalid) {
		t.Errorf("got %v for no name", err)
	}
}

func TestList_GoesThroughEveryPage(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := newFixture(t).client
	var specs []job.Spec
	var want, tenants, queues []string
	for i := range 230 {
		want = append(want, fmt.Sprintf("n%03d", i))
		specs = append(specs, job.Spec{Kind: "k", Tenant: want[i], Queue: want[i]})
	}
	must(c.SubmitMany(ctx, specs))
	for tenant, err := range c.Tenants(ctx) {
		tenants = append(tenants, must(tenant, err).Name)
	}
	for queue, err := range c.Queues(ctx) {
		queues = append(queues, must(queue, err).Name)
	}
	if !slices.Equal(tenants, want) || !slices.Equal(queues, want) {
		t.Errorf("got the tenants %v and the queues %v", tenants, queues)
	}
}
