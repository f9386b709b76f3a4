package dashboard

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// plot is what a chart shows: series of values, one for each step from a start.
type plot struct {
	title, summary string
	start          time.Time // in the viewer's zone
	step           time.Duration
	series         []series
	curves         bool                      // lines, broken where a value is NaN, instead of stacked bars
	scale          func(top float64) float64 // rounds up the distance between gridlines
	label          func(value float64) string
	says           func(i int) string // a step's figures in words
}

type series struct {
	Name, Tone string
	Path       string
	values     []float64
}

// chart is a plot laid out for templates/shared/chart.html. Labels are placed in percentages and the
// paths in a box that stretches, so it fills any width and its text keeps its size.
type chart struct {
	Title, Summary string
	Curves         bool
	Series         []series
	Across, Up     []tick
	Columns        []tick
	ColumnWidth    string
}

type tick struct {
	At, Text string
	Minor    bool // left out where there is little room
}

const gridlines = 4

func (p plot) draw() chart {
	steps := len(p.series[0].values)
	c := chart{Title: p.title, Summary: p.summary, Curves: p.curves, ColumnWidth: share(1, float64(steps)), Across: p.timeTicks(steps)}
	gap := p.scale(max(p.highest()/gridlines, 1))
	lines := max(2, math.Ceil(p.highest()/gap))
	for i := 1.0; i <= lines; i++ {
		c.Up = append(c.Up, tick{At: share(lines-i, lines), Text: p.label(i * gap)})
	}
	floor := make([]float64, steps)
	for _, s := range p.series {
		if p.curves {
			s.Path = curve(s.values, lines*gap)
		} else {
			s.Path = bars(s.values, floor, lines*gap)
		}
		c.Series = append(c.Series, s)
	}
	for i := range steps {
		at := p.start.Add(time.Duration(i) * p.step)
		c.Columns = append(c.Columns, tick{At: share(float64(i), float64(steps)), Text: at.Format("Mon 15:04") + ": " + p.says(i)})
	}
	return c
}

func (p plot) highest() (top float64) {
	for i := range p.series[0].values {
		height := 0.0
		for _, s := range p.series {
			if !p.curves {
				height += s.values[i]
			} else if s.values[i] > height {
				height = s.values[i]
			}
		}
		top = max(top, height)
	}
	return top
}

// timeTicks marks round times on the viewer's clock, whatever its offset and though it may change.
func (p plot) timeTicks(steps int) []tick {
	whole := time.Duration(steps) * p.step
	every := 180 // minutes
	if whole < 3*time.Hour {
		every = 10
	}
	var ticks []tick
	for at := p.start.Truncate(5 * time.Minute); at.Sub(p.start) <= whole; at = at.Add(5 * time.Minute) {
		if minute := 60*at.Hour() + at.Minute(); minute%every == 0 && !at.Before(p.start) {
			ticks = append(ticks, tick{share(float64(at.Sub(p.start)), float64(whole)), at.Format("15:04"), minute%(2*every) != 0})
		}
	}
	return ticks
}

// bars stands each value on its floor, and raises the floor. The least value still shows.
func bars(values, floor []float64, top float64) string {
	var path strings.Builder
	width := 100 / float64(len(values))
	for i, value := range values {
		if value > 0 {
			height := max(100*value/top, 1)
			fmt.Fprintf(&path, "M%.2f %.1fv%.1fh%.2fv%.1fz", (float64(i)+.12)*width, 100-floor[i], -height, .76*width, height)
			floor[i] += height
		}
	}
	return path.String()
}

func curve(values []float64, top float64) string {
	var path strings.Builder
	for i, value := range values {
		x, y := (float64(i)+.5)*100/float64(len(values)), 100-100*value/top
		switch {
		case math.IsNaN(value):
		case i == 0 || math.IsNaN(values[i-1]):
			fmt.Fprintf(&path, "M%.2f %.1fh0", x, y) // a dot, if it stays alone
		default:
			fmt.Fprintf(&path, "L%.2f %.1f", x, y)
		}
	}
	return path.String()
}

func share(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*part/whole) }

// roundCount rounds up to 1, 2 or 5 times a power of ten.
func roundCount(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, times := range []float64{1, 2, 5} {
		if times*power >= x {
			return times * power
		}
	}
	return 10 * power
}

// roundMillis rounds up to a round number of the largest unit that fits.
func roundMillis(ms float64) float64 {
	for _, unit := range []time.Duration{day, time.Hour, time.Minute} {
		if size := float64(unit.Milliseconds()); ms > size/3 {
			return size * roundCount(max(ms/size, 1))
		}
	}
	return roundCount(ms)
}

func millis(ms float64) string { return lasting(time.Duration(ms) * time.Millisecond) }

func shortCount(x float64) string {
	switch {
	case x >= 1e6:
		return number(x/1e6) + "M"
	case x >= 1e3:
		return number(x/1e3) + "k"
	}
	return number(x)
}
