package client_test

import (
	"errors"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

func TestBulk_ListsAndActionsFollowEveryCursor(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := newFixture(t).client
	specs := make([]job.Spec, 130)
	for i := range specs {
		specs[i] = job.Spec{Kind: "mail", Tenant: "acme"}
	}
	must(c.SubmitMany(ctx, specs))
	acme := job.Filter{}.Tenant("acme")
	listed := 0
	for _, err := range c.Jobs(ctx, acme.State(job.Waiting)) {
		listed += must(1, err)
	}
	cancelled := must(c.BulkAll(ctx, client.BulkRequest{Action: client.ActionCancel, Filter: acme, Limit: 50}))
	if listed != len(specs) || cancelled != int64(len(specs)) {
		t.Errorf("listed %d and cancelled %d, want %d", listed, cancelled, len(specs))
	}

	unset := ""
	if _, err := c.BulkAll(ctx, client.BulkRequest{Action: client.ActionPurge, Filter: job.Filter{}.Tenant(unset)}); !errors.Is(err, job.ErrInvalid) {
		t.Errorf("a purge of an empty tenant: got %v, want it refused", err)
	}
}
