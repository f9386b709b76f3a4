package cli

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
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
