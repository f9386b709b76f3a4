//go:build unix

package serve_test

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestExit_GivesTheCauseWhenRedisDies(t *testing.T) {
	t.Parallel()
	testbed.NeedRedis(t)
	data, err := os.MkdirTemp("", "") // short enough to reach the socket directly
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(data) })
	f := newFixture(t, data)
	child := redis.NewClient(&redis.Options{Network: "unix", Addr: filepath.Join(data, "redis", "redis.sock")})
	defer child.Close()
	pid, err := strconv.Atoi(child.InfoMap(t.Context(), "server").Item("Server", "process_id"))
	f.must(err)
	f.must(syscall.Kill(pid, syscall.SIGKILL))
	f.wantExit(output.ExitFailure, "signal: killed", "redis.log")
}

func TestExit_CtrlCLetsRequestsFinishAndEndsLongPolls(t *testing.T) {
	t.Parallel()
	f := newFixture(t, t.TempDir())
	submit := f.openRequest("/v1/jobs", `{"kind":"late"}`)
	poll := f.openRequest("/v1/leases", `{"worker":"w","queues":["empty"],"wait":"60s"}`)
	f.pressCtrlC()
	f.awaitStopping()
	if got := submit(); got != "201 Created" {
		t.Errorf("the submit got %s, want 201", got)
	}
	if got := poll(); got != "204 No Content" {
		t.Errorf("the poll got %s, want 204", got)
	}
	f.wantExit(output.ExitOK)
}

func TestExit_ASecondCtrlCIsImmediate(t *testing.T) {
	t.Parallel()
	f := newFixture(t, t.TempDir(), withoutRedis)
	f.openRequest("/v1/jobs", `{"kind":"never sent"}`)
	f.pressCtrlC()
	f.awaitStopping()
	f.pressCtrlC()
	f.wantExit(output.ExitFailure)
}
