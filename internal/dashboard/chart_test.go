package dashboard

import (
	"math"
	"slices"
	"testing"
	"time"
)

func TestChart_TicksAreRoundInTheViewersZone(t *testing.T) {
	t.Parallel()
	c := plot{
		start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).In(time.FixedZone("", 5*3600+45*60)), step: 6 * time.Hour,
		roundUp: roundCount, label: formatShortCount, describe: func(int) string { return "" },
		series: []series{{values: []float64{0, 2000}}, {values: []float64{1, 500}}},
	}.layOut()
	if want := []tick{{"2.08%", "06:00", false}, {"27.08%", "09:00", true}, {"52.08%", "12:00", false}, {"77.08%", "15:00", true}}; !slices.Equal(c.XTicks, want) {
		t.Errorf("got the times %v, want %v", c.XTicks, want)
	}
	if want := []tick{{"66.67%", "1k", false}, {"33.33%", "2k", false}, {"0.00%", "3k", false}}; !slices.Equal(c.YTicks, want) {
		t.Errorf("got the gridlines %v, want %v", c.YTicks, want)
	}
	if got, want := c.Series[1].Path, "M6.00 100.0v-1.0h38.00v1.0zM56.00 33.3v-16.7h38.00v16.7z"; got != want {
		t.Errorf("got the upper bars %s, want a visible one and one that stands on the lower: %s", got, want)
	}
}

func TestChart_LineBreaksWhereNothingWasMeasured(t *testing.T) {
	t.Parallel()
	if got, want := linePath([]float64{0, 5, math.NaN(), 10}, 10), "M12.50 100.0h0L37.50 50.0M87.50 0.0h0"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
