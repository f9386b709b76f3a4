// Command table keeps the results of ../compare: "record" turns one run's output into a line of JSON,
// and "print" turns a file of such lines into a Markdown table.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("compare: ")
	var err error
	switch {
	case len(os.Args) > 1 && os.Args[1] == "record":
		err = recordRun(os.Args[2:])
	case len(os.Args) == 3 && os.Args[1] == "print":
		err = printFile(os.Args[2])
	default:
		log.Fatal("start this program through bench/peers/compare")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func recordRun(args []string) error {
	var r run
	flags := flag.NewFlagSet("record", flag.ExitOnError)
	flags.StringVar(&r.System, "system", "", "the system measured")
	flags.StringVar(&r.Workload, "workload", "", "the workload")
	flags.IntVar(&r.Jobs, "jobs", 0, "the size, if not the workload's own")
	status := flags.Int("status", 0, "the run's exit status")
	logFile := flags.String("log", "", "a file with the run's standard error")
	if err := flags.Parse(args); err != nil {
		return err
	}
	stdout, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	stderr, err := os.ReadFile(*logFile)
	if err != nil {
		return err
	}
	r.setOutcome(*status, stdout, stderr)
	return json.NewEncoder(os.Stdout).Encode(r)
}

func printFile(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	runs, err := parseRuns(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if _, err := fmt.Print(markdown(runs)); err != nil {
		return err
	}
	if failed := len(filter(runs, run.failed)); failed > 0 {
		return fmt.Errorf("%d of %d runs failed", failed, len(runs))
	}
	return nil
}
