// Command ninesharp is a job scheduler: its server, its worker and its benchmarks.
package main

import (
	"os"

	"github.com/ninesharp/ninesharp/internal/cli"
)

func main() { os.Exit(cli.Main()) }
