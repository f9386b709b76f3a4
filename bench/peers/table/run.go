package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// run is one line of a results file.
type run struct {
	System   string `json:"system"`
	Workload string `json:"workload"`
	// Jobs is 0 at the workload's own size.
	Jobs   int            `json:"jobs,omitempty"`
	Error  string         `json:"error,omitempty"`
	Result map[string]any `json:"result,omitempty"`
}

func (r run) failed() bool { return r.Error != "" }

func (r *run) setOutcome(status int, stdout, stderr []byte) {
	err := json.Unmarshal(stdout, &r.Result)
	switch {
	case status != 0:
		tail := stderr[max(0, len(stderr)-300):]
		r.Error = fmt.Sprintf("exit status %d: %s", status, bytes.TrimSpace(tail))
	case err != nil:
		r.Error = "unreadable result: " + err.Error()
	}
}

// number finds a figure of the result by a path such as "lateness_ms.p99".
func (r run) number(path string) (float64, bool) {
	var value any = r.Result
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	n, ok := value.(float64)
	return n, ok
}

// reason is the error as one line of Markdown code.
func (r run) reason() string {
	words := strings.FieldsFunc(r.Error, func(c rune) bool { return c == '`' || c == ' ' || !unicode.IsPrint(c) })
	return "`" + strings.Join(words, " ") + "`"
}

func parseRuns(data []byte) ([]run, error) {
	var runs []run
	for i, line := range bytes.Split(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var r run
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		if !slices.ContainsFunc(systems(), func(s system) bool { return s.id == r.System }) {
			return nil, fmt.Errorf("line %d: unknown system %q", i+1, r.System)
		}
		if !slices.ContainsFunc(workloads(), func(w workload) bool { return w.name == r.Workload }) {
			return nil, fmt.Errorf("line %d: unknown workload %q", i+1, r.Workload)
		}
		runs = append(runs, r)
	}
	if len(runs) == 0 {
		return nil, errors.New("no results")
	}
	return runs, nil
}
