// Package cli is the ninesharp command line. Each command is a struct in a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

const envPrefix = "NINESHARP"

const overview = `ninesharp remembers jobs now and has them done later, whatever fails in between.

Examples:

  ninesharp serve --demo         see it work, with made-up jobs
  ninesharp serve                run a node, with its data in ./ninesharp-data
  ninesharp work -- ./handle.sh  run a program once for each job
  ninesharp job submit hello     submit a job of the kind "hello"
  ninesharp job causes           see why jobs have died
  ninesharp bench spike          measure 20,000 jobs that fall due at once

Every flag has an environment variable: --redis is NINESHARP_REDIS.`

type root struct {
	Serve    serveCommand    `cmd:"" help:"Run a node: the HTTP API and the dispatcher."`
	Work     workCommand     `cmd:"" help:"Run a command, or call a web service, once for each job."`
	Job      jobCommand      `cmd:"" help:"Submit, find, change, replay and cancel jobs."`
	Schedule scheduleCommand `cmd:"" help:"Run jobs again and again, by cron rules."`
	Tenant   tenantCommand   `cmd:"" help:"Show and limit tenants."`
	Queue    queueCommand    `cmd:"" help:"Show and limit queues."`
	Token    tokenCommand    `cmd:"" help:"Make and revoke tokens."`
	Stats    statsCommand    `cmd:"" help:"Count the jobs in each state."`
	Workers  workersCommand  `cmd:"" help:"List the workers seen in the last minute."`
	Forecast forecastCommand `cmd:"" help:"Show what falls due in the next 24 hours."`
	Export   exportCommand   `cmd:"" help:"Write all jobs, schedules, settings and tokens to a file."`
	Import   importCommand   `cmd:"" help:"Add what an export holds to a node's store."`
	Bench    benchCommand    `cmd:"" help:"Measure ninesharp on this machine."`
	Version  versionCommand  `cmd:"" help:"Print the version."`

	Completion completionCommand `cmd:"" help:"Print a script that makes a shell complete these commands."`
	Complete   completeCommand   `cmd:"" name:"__complete" hidden:""`
}

// Main runs the command that the process was started with, and returns its exit status.
func Main() int {
	out := &console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	dropEmptyVariables()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400) // the live heap is a few megabytes, so at the default it is collected all the time
	}
	return run(untilInterrupted(out), os.Args[1:], out)
}

// dropEmptyVariables makes an empty variable mean the default, as it does in a Compose file or a script.
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, envPrefix+"_") {
			os.Unsetenv(name)
		}
	}
}

// untilInterrupted returns a context that the first signal ends. The second ends the process.
func untilInterrupted(out *console) context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		first := <-signals
		cancel()
		began := time.Now()
		if first == os.Interrupt {
			fmt.Fprintln(out.stderr, "\nStopping. Press Ctrl-C again to exit at once.")
		}
		awaitRepeat(signals, began)
		os.Exit(exitFailure)
	}()
	return ctx
}

func newParser(ctx context.Context, out *console, helped *bool) *kong.Kong {
	return kong.Must(&root{},
		kong.Name("ninesharp"),
		kong.Description(overview),
		kong.DefaultEnvars(envPrefix),
		kong.PostBuild(scopeVariables),
		kong.Writers(out.stdout, out.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Exit(func(int) { *helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(out),
	)
}

// awaitRepeat passes over a SIGTERM that comes with the first: timeout and some supervisors send
// one to the process and another to its group.
func awaitRepeat(signals <-chan os.Signal, first time.Time) {
	for next := range signals {
		if next == os.Interrupt || time.Since(first) > 250*time.Millisecond {
			return
		}
	}
}

func run(ctx context.Context, args []string, out *console) int {
	helped := false
	command, err := newParser(ctx, out, &helped).Parse(spellOut(commandFirst(args)))
	switch {
	case helped && len(args) == 0:
		return exitUsage
	case helped:
		return exitOK
	case isBareGroup(err):
		run(ctx, append(args, "--help"), out)
		return exitUsage
	case err != nil:
		return report(out, misuseError{err})
	}
	if flags := remoteFlagsOf(command); flags != nil {
		return report(out, flags.run(ctx, command, out))
	}
	return report(out, command.Run())
}

// isBareGroup reports whether parsing failed only for want of a subcommand.
func isBareGroup(err error) bool {
	failed, ok := errors.AsType[*kong.ParseError](err)
	return ok && failed.Context != nil && failed.Context.Error == nil && failed.Context.Selected() != nil && !failed.Context.Selected().Leaf()
}

// examples ends a command's help. A test parses each line.
func examples(lines ...string) string {
	return "Examples:\n\n  ninesharp " + strings.Join(lines, "\n  ninesharp ")
}

// spellOut accepts the other usual ways of asking for help or the version.
func spellOut(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append([]string{"--help"}, args[1:]...)
	case args[0] == "--version":
		return append([]string{"version"}, args[1:]...)
	}
	return args
}

func report(out *console, err error) int {
	if err == nil {
		return exitOK
	}
	fmt.Fprintln(out.stderr, "ninesharp:", safeLines(err.Error()))
	if errors.As(err, new(misuseError)) {
		fmt.Fprintln(out.stderr, "Add --help to see the usage.")
		return exitUsage
	}
	return exitFailure
}

// misuseError is a fault in how a command was called, rather than in its work.
type misuseError struct{ error }

// usageError returns an error that makes the exit status 2.
func usageError(format string, args ...any) error {
	return misuseError{fmt.Errorf(format, args...)}
}
