package admin_test

import (
	"testing"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestLimits_AreSetAndClearedOnTenantsAndQueues(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.submit("a --tenant a/b --queue mail --delay 1h")
	f.run("tenant defaults --max-running 5", "Max running 5")
	f.run("tenant set a/b --max-running 0 --rate 0.5 --burst 2 --weight 3 --max-waiting 9", "Max running 0\n", "Burst 2\n", "Waiting 1")
	f.run("tenant pause a/b")
	f.run("tenant", "a/b 1 0 0 0 0 9 0.5/s 3 paused")
	f.run("tenant set a/b --max-running default", "Max running 5 (default)", "Rate 0.5/s")
	f.run("tenant resume a/b --json", `"paused":false`)
	f.wantExit(output.ExitUsage, "tenant set a/b --weight 0", "--weight: ")
	f.wantExit(output.ExitUsage, "tenant set a/b", "nothing to change")

	f.run("queue set mail --rate 14 --burst 3", "Rate 14/s", "Burst 3")
	f.run("queue pause mail")
	f.run("queue", "mail 1 0 0 0 - 14/s paused")
	f.run("queue resume mail")
	f.run("queue get mail", "Paused false")

	f.wantExit(output.ExitUsage, "tenant delete a/b", "--yes")
	f.run("stats", "Waiting 1, of which 0 due")
	f.run("tenant delete a/b --yes")
	testbed.Eventually(t, "the tenant's job is erased", func() bool { return f.counts().Waiting == 0 })
}
