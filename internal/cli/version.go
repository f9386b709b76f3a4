package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/ninesharp/ninesharp/internal/cli/output"
)

type versionCommand struct{}

func (versionCommand) Run(out *output.Console) error {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	_, err := fmt.Fprintf(out.Stdout, "ninesharp %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
