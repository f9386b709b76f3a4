package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// CheckCommand is ninesharp check.
type CheckCommand struct {
	nodeFlags
	Repair bool `scoped:"" help:"Put right what can be worked out from the jobs."`
}

// Help is the long text of --help.
func (*CheckCommand) Help() string {
	return "It is safe while jobs run, and exits with 1 if a problem is left.\n\n" + output.Examples("check", "check --repair")
}

// Run checks the store.
func (c *CheckCommand) Run(ctx context.Context, s *session) error {
	report, err := s.client.Check(ctx, c.Repair)
	if err != nil {
		return err
	}
	if s.json {
		err = s.PrintJSON(report)
	} else {
		err = printFindings(s, report)
	}
	switch left := report.Problems - report.Repaired; {
	case err != nil || left == 0:
		return err
	case c.Repair:
		return fmt.Errorf("data is lost that no repair can bring back (problems left: %d); import a backup", left)
	}
	return errors.New("the store is damaged; run ninesharp check --repair")
}

func printFindings(s *session, report job.CheckReport) error {
	table := output.NewTable(s.Stdout)
	for _, finding := range report.Findings {
		outcome := "found"
		if finding.Repaired {
			outcome = "repaired"
		}
		table.Add(outcome, fmt.Sprint("shard ", finding.Shard), finding.Problem)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	return s.Printf("Jobs checked: %s. Problems: %s. Repaired: %s.\n", itoa(report.Jobs), itoa(report.Problems), itoa(report.Repaired))
}
