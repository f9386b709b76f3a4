package workertest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
	"github.com/ninesharp/ninesharp/worker/workertest"
)

var errBusy = errors.New("busy")

func handler(_ context.Context, j *worker.Job[string]) error {
	switch j.Args {
	case "fail":
		return errBusy
	case "give up":
		return worker.Permanent(errBusy)
	case "snooze":
		return worker.Snooze(time.Minute)
	case "panic":
		panic("oh no")
	case "exit":
		runtime.Goexit()
	}
	return nil
}

func TestRun_AttemptEndsAsItWouldInAWorker(t *testing.T) {
	t.Parallel()
	for want, r := range map[string]workertest.Result{
		"succeeded succeeded 1 0s <nil>":             workertest.Run(t, handler, ""),
		"waiting failed 1 1s busy":                   workertest.Run(t, handler, "fail"),
		"waiting failed 3 3m0s busy":                 workertest.Run(t, handler, "fail", job.Backoff(time.Minute, 3*time.Minute)).Next().Next(),
		"dead failed 20 0s busy":                     workertest.Run(t, handler, "fail").Finish(),
		"dead failed 1 0s busy":                      workertest.Run(t, handler, "give up"),
		"waiting snoozed 0 1m0s <nil>":               workertest.Run(t, handler, "snooze"),
		"expired  0 0s <nil>":                        workertest.Run(t, handler, "snooze", job.ExpiresAfter(time.Hour)).Finish(),
		"waiting failed 1 1s panic: oh no":           workertest.Run(t, handler, "panic"),
		"waiting failed 1 1s the handler called":     workertest.Run(t, handler, "exit"),
		"dead failed 1 0s the payload does not deco": workertest.Run(t, handler, "", job.Payload(5)),
	} {
		if got := fmt.Sprintln(r.State, r.Outcome, r.Attempts, r.Wait, r.Err); !strings.HasPrefix(got, want) || len(r.Errors) > 10 {
			t.Errorf("got %q with %d errors, want %q", got, len(r.Errors), want)
		}
	}
	if err := workertest.Run(t, handler, "give up").Err; !errors.Is(err, errBusy) {
		t.Errorf("got %v, want the handler's own error", err)
	}
}

// fatalPanics is a test that panics with the message that would have ended it.
type fatalPanics struct{ testing.TB }

func (fatalPanics) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func TestRun_MisuseFailsTheTest(t *testing.T) {
	t.Parallel()
	for want, misuse := range map[string]func(testing.TB){
		"tenant: it is empty": func(t testing.TB) { workertest.Run(t, handler, "", job.Tenant("")) },
		"at most 262144":      func(t testing.TB) { workertest.Run(t, handler, strings.Repeat("x", job.MaxPayloadBytes)) },
		"no next attempt":     func(t testing.TB) { workertest.Run(t, handler, "").Next() },
		"has not finished":    func(t testing.TB) { workertest.Run(t, handler, "snooze").Finish() },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}()
			misuse(fatalPanics{t})
		}()
	}
}
