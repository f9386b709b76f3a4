package bench

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The edges of a plot's drawing area, within the viewBox that html.tmpl gives it.
const (
	plotLeft, plotRight = 88, 770
	plotTop, plotBottom = 12, 192
)

// plot is a line chart over time, in SVG coordinates.
type plot struct {
	Title, Unit string
	X, Y        axis
	Lines       []line
}

type series struct {
	name   string
	values []float64
}

type line struct{ Name, Points string }

func newPlot(title, unit string, seconds []float64, all ...series) plot {
	var values []float64
	for _, s := range all {
		values = append(values, s.values...)
	}
	p := plot{
		Title: title, Unit: unit,
		X: newAxis(seconds, 10, plotLeft, plotRight),
		Y: newAxis(values, 5, plotBottom, plotTop),
	}
	for _, s := range all {
		var points []string
		for i, at := range seconds {
			points = append(points, fmt.Sprintf("%g,%g", p.X.place(at), p.Y.place(s.values[i])))
		}
		if len(points) == 1 {
			points = append(points, points[0]) // a line of no length is drawn as a dot
		}
		p.Lines = append(p.Lines, line{s.name, strings.Join(points, " ")})
	}
	return p
}

// axis maps the values from low to high onto the coordinates From to To.
type axis struct {
	low, high float64
	From, To  float64
	Ticks     []tick
}

type tick struct {
	At    float64
	Label string
}

// newAxis covers zero and every value in about the given number of steps, each 1, 2 or 5 times a power of ten.
func newAxis(values []float64, steps, from, to float64) axis {
	low, high := min(0, slices.Min(values)), max(0, slices.Max(values))
	if low == high {
		high = 1
	}
	least := (high - low) / steps
	power := int(math.Floor(math.Log10(least)))
	var step float64
	for _, factor := range []float64{1, 2, 5, 10} {
		if step = factor * math.Pow10(power); step >= least {
			break
		}
	}
	first, last := int(math.Floor(low/step)), int(math.Ceil(high/step))
	a := axis{low: float64(first) * step, high: float64(last) * step, From: from, To: to}
	for i := first; i <= last; i++ {
		value := round(float64(i)*step, max(0, -power))
		a.Ticks = append(a.Ticks, tick{a.place(value), groupDigits(strconv.FormatFloat(value, 'f', -1, 64))})
	}
	return a
}

func (a axis) place(value float64) float64 {
	return round(a.From+(value-a.low)/(a.high-a.low)*(a.To-a.From), 1)
}
