//go:build unix

package serve_test

import (
	"testing"

	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestFlags_NATSListenBeatsTheVariableForAnExternalServer(t *testing.T) {
	t.Parallel()
	f := newFixture(t, t.TempDir(), "NINESHARP_NATS="+testbed.NATS(t))
	f.wantOutput("Ignoring NINESHARP_NATS")
}

func TestFlags_MaxMemoryIsChecked(t *testing.T) {
	t.Parallel()
	for _, size := range []string{"lots", "512", "1,5GB"} {
		launch(t, t.TempDir(), "NINESHARP_MAX_MEMORY="+size).wantExit(2, "--max-memory: expected at least 16MiB")
	}
}
