package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The edges of a plot's drawing area, within the viewBox that page.tmpl gives it.
const (
	plotLeft, plotRight = 88, 770
	plotTop, plotBottom = 12, 192
)

// Plot is a line chart over time, in SVG coordinates.
type Plot struct {
	Title, Unit string
	X, Y        axis
	Lines       []line
}

// Series is the values of one line. Its name is needed only in a plot with several.
type Series struct {
	Name   string
	Values []float64
}

type line struct{ Name, Points string }

// NewPlot takes a value from each series for each of the seconds, of which there must be at least one.
func NewPlot(title, unit string, seconds []float64, all ...Series) Plot {
	var values []float64
	for _, s := range all {
		values = append(values, s.Values...)
	}
	p := Plot{
		Title: title, Unit: unit,
		X: newAxis(seconds, 10, plotLeft, plotRight),
		Y: newAxis(values, 5, plotBottom, plotTop),
	}
	for _, s := range all {
		var points []string
		for i, at := range seconds {
			points = append(points, fmt.Sprintf("%g,%g", p.X.place(at), p.Y.place(s.Values[i])))
		}
		if len(points) == 1 {
			points = append(points, points[0]) // a line of no length is drawn as a dot
		}
		p.Lines = append(p.Lines, line{s.Name, strings.Join(points, " ")})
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
	smallestStep := (high - low) / steps
	power := int(math.Floor(math.Log10(smallestStep)))
	var step float64
	for _, factor := range []float64{1, 2, 5, 10} {
		step = factor * math.Pow10(power)
		if step >= smallestStep {
			break
		}
	}
	decimals := max(0, -power)
	first, last := int(math.Floor(low/step)), int(math.Ceil(high/step))
	a := axis{low: float64(first) * step, high: float64(last) * step, From: from, To: to}
	for i := first; i <= last; i++ {
		value := round(float64(i)*step, decimals)
		label := groupDigits(strconv.FormatFloat(value, 'f', -1, 64))
		a.Ticks = append(a.Ticks, tick{At: a.place(value), Label: label})
	}
	return a
}

// place returns a value's coordinate.
func (a axis) place(value float64) float64 {
	share := (value - a.low) / (a.high - a.low)
	return round(a.From+share*(a.To-a.From), 1)
}

func round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}
