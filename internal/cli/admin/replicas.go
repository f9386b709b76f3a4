package admin

import (
	"context"

	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// ReplicasCommand is ninesharp replicas.
type ReplicasCommand struct {
	nodeFlags
	Reset replicasResetCommand `cmd:"" help:"Forget the Redis replicas that are not online now."`
}

// Help is the long text of --help.
func (*ReplicasCommand) Help() string { return output.Examples("replicas reset") }

type replicasResetCommand struct{}

func (*replicasResetCommand) Help() string {
	return "A change needs a majority of the most servers that Redis has had. Run this once some are gone for good, " +
		"and never while they are only cut off.\n\n" + output.Examples("replicas reset")
}

func (*replicasResetCommand) Run(ctx context.Context, s *session) error {
	answer, err := call[struct{ Servers int }](ctx, s, post("/v1/replicas/reset"), nil)
	if err != nil {
		return err
	}
	return s.printResult(answer, "A change now needs a majority of %s.", output.Count(answer.value.Servers, "Redis server"))
}
