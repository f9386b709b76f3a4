package output

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Progress draws a bar for each stage of a run, on a terminal only.
type Progress struct {
	terminal io.Writer // nil if there is none
	stage    string
	bar      *progressbar.ProgressBar
}

// UnknownTotal is the total that makes a bar a spinner with a count.
const UnknownTotal = -1

// NewProgress draws on w if that is a terminal.
func NewProgress(w io.Writer) *Progress {
	if IsTerminal(w) {
		return &Progress{terminal: w}
	}
	return &Progress{}
}

// Show updates the bar. Another stage, or a lower count, starts a new one.
func (p *Progress) Show(stage string, done, total int) {
	if p.terminal == nil || total == 0 {
		return
	}
	if total > 0 {
		done = min(done, total)
	}
	if p.bar == nil || stage != p.stage || int64(done) < p.bar.State().CurrentNum {
		p.Clear()
		p.stage = stage
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionSetDescription(stage),
			progressbar.OptionSetWidth(30),
			progressbar.OptionShowCount(),
			progressbar.OptionSetSpinnerChangeInterval(0), // or a goroutine would draw on after Clear
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(50*time.Millisecond))
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to end a run
}

// Clear wipes the bar, so that a line can be printed in its place.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

// Disable draws no more bars.
func (p *Progress) Disable() { p.terminal = nil }
