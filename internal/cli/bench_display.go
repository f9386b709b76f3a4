package cli

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/ninesharp/ninesharp/bench"
)

// progress draws a bar for each stage of a run, on a terminal only.
type progress struct {
	terminal io.Writer // nil if there is none
	stage    string
	bar      *progressbar.ProgressBar
}

func newProgress(w io.Writer) *progress {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progress{terminal: w}
	}
	return &progress{}
}

func (p *progress) show(stage string, done, total int) {
	if p.terminal == nil || total == 0 {
		return
	}
	if stage != p.stage || int64(done) < p.bar.State().CurrentNum {
		p.clear()
		p.stage = stage
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionSetDescription(stage),
			progressbar.OptionSetWidth(30),
			progressbar.OptionShowCount(),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(50*time.Millisecond))
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to end a run
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

func benchSummary(r bench.Result) string {
	var b strings.Builder
	printer := message.NewPrinter(language.English) // groups thousands
	row := func(label, format string, args ...any) {
		printer.Fprintf(&b, "  %-11s %s\n", label, printer.Sprintf(format, args...))
	}

	work := "that do nothing"
	if r.WorkSeconds > 0 {
		work = printer.Sprintf("of %v s", r.WorkSeconds)
	}
	flooded := len(r.Waits) > 0
	if flooded {
		printer.Fprintf(&b, "%s: a flood of %d jobs %s on %d slots\n\n", r.Scenario, r.Waits[0].Jobs, work, r.Workers)
		writeWaits(&b, printer, r.Waits)
	} else {
		printer.Fprintf(&b, "%s: %d jobs %s, due at once, on %d slots\n\n", r.Scenario, r.Jobs, work, r.Workers)
	}

	if r.IdealSeconds > 0 {
		row("Finished in", "%.2f s, %.3f times the ideal %v s", r.Seconds, r.Seconds/r.IdealSeconds, r.IdealSeconds)
	} else {
		row("Finished in", "%.2f s", r.Seconds)
	}
	row("Rate", "%.0f jobs a second", r.JobsPerSecond)
	row("Promises", "%d completed, %d lost, %d early, %d run twice, %d altered", r.Completed, r.Lost, r.Early, r.Duplicates, r.Altered)
	switch {
	case flooded && r.Left > 0:
		row("Left", "%d of the flood, still waiting in Redis", r.Left)
	case flooded:
		row("Left", "none: the flood ran dry, so some jobs may have had nothing to pass. Raise --jobs.")
	default:
		row("Start delay", "first %.1f ms, median %.0f ms, 99%% %.0f ms, last %.0f ms", r.Lateness.Min, r.Lateness.P50, r.Lateness.P99, r.Lateness.Max)
	}
	if r.CPU != nil {
		row("CPU per job", "%.0f µs: %.0f in Redis, %.0f in nodes, NATS and workers", r.CPU.Total, r.CPU.Redis, r.CPU.Process)
	}
	row("Loaded in", "%.2f s over HTTP, before the clock started", r.LoadSeconds)
	if r.RealRedis {
		row("Redis", "%s, append-only, fsync %s", r.Redis, r.Fsync)
	} else {
		row("Redis", "%s", r.Redis)
	}
	row("Layout", "nodes %d, shards %d, tenants %d, worker pools %d", r.Nodes, r.Shards, r.Tenants, r.Pools)
	return b.String()
}

func writeWaits(b *strings.Builder, printer *message.Printer, waits []bench.Wait) {
	printer.Fprintf(b, "  %-11s %-8s %9s %11s %11s %11s %12s\n", "Tenant", "Priority", "Started", "Wait p50", "p99", "max", "Flood ahead")
	for i, w := range waits {
		ahead := printer.Sprint(w.FloodAhead)
		if i == 0 {
			ahead = "-"
		}
		printer.Fprintf(b, "  %-11s %-8s %9d %8.0f ms %8.0f ms %8.0f ms %12s\n",
			w.Tenant, string(w.Priority), w.Started, w.Lateness.P50, w.Lateness.P99, w.Lateness.Max, ahead)
	}
	b.WriteString("\n  Flood ahead is the most flood jobs that started between a job's submit and its start.\n\n")
}
