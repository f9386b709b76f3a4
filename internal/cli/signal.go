package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// duplicateWindow is how soon after the first signal a SIGTERM counts as the same one:
// timeout and some supervisors send one to the process and another to its group.
const duplicateWindow = 250 * time.Millisecond

// signalContext returns a context that the first signal ends. The second ends the process.
func signalContext(out *output.Console) context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		first := <-signals
		cancel()
		firstAt := time.Now()
		if first == os.Interrupt {
			fmt.Fprintln(out.Stderr, "\nStopping. Press Ctrl-C again to exit at once.")
		}
		awaitSecondSignal(signals, firstAt)
		os.Exit(output.ExitFailure)
	}()
	return ctx
}

func awaitSecondSignal(signals <-chan os.Signal, firstAt time.Time) {
	for next := range signals {
		if next == os.Interrupt || (next == syscall.SIGTERM && time.Since(firstAt) > duplicateWindow) {
			return
		}
	}
}
