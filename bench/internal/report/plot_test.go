package report

import (
	"slices"
	"strings"
	"testing"
)

func TestAxis_TicksAreRoundAndCoverTheValues(t *testing.T) {
	t.Parallel()
	for want, values := range map[string][]float64{
		"0 0.2 0.4 0.6 0.8 1":             {0},
		"0 0.1 0.2 0.3":                   {0.29},
		"0 0.002 0.004 0.006 0.008":       {0.007},
		"0 10,000 20,000 30,000 40,000":   {5, 31000},
		"-500 0 500 1,000":                {-300, 900},
		"0 2,000,000 4,000,000 6,000,000": {5_000_001},
	} {
		var labels []string
		for _, tick := range newAxis(values, 5, 0, 100).Ticks {
			labels = append(labels, tick.Label)
		}
		if !slices.Equal(labels, strings.Fields(want)) {
			t.Errorf("%v gave the ticks %v, want %s", values, labels, want)
		}
	}
}
