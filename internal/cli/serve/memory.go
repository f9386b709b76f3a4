package serve

import (
	"math"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// leastMemory is what Redis needs for itself and a few large jobs.
const leastMemory = 16 << 20

// maxMemory returns the limit of the node's own Redis in bytes, or 0 for none.
func (c *Command) maxMemory() (int64, error) {
	text := strings.ToLower(strings.TrimSpace(c.MaxMemory))
	switch text {
	case "":
		// The rest is for the node, and for the copy that Redis makes as it rewrites its file.
		available, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)() // 0 if it is unknown
		if machine, err := memlimit.FromSystem(); err == nil {
			available = min(available, machine)
		}
		return int64(available / 3 * 2), nil
	case "none", "0":
		return 0, nil
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || strings.Contains(text, ",") || bytes < leastMemory || bytes > math.MaxInt64 {
		return 0, output.UsageErrorf("--max-memory: expected at least 16MiB, as in 512MiB or 1.5GB, or none; got %q", c.MaxMemory)
	}
	return int64(bytes), nil
}
