package bench

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func TestHTML_ShowsTheResult(t *testing.T) {
	t.Parallel()
	timeline := []Sample{
		{Seconds: 0, Backlog: 1000, StartsPerSecond: 0, LatenessP50: 0, LatenessP99: 5},
		{Seconds: 10, Backlog: 0, StartsPerSecond: 100, LatenessP50: 5, LatenessP99: 10},
	}
	for name, c := range map[string]struct {
		result     Result
		has, lacks []string
	}{
		"figures, settings and lists": {
			Result{Jobs: 20000, RealRedis: true, Lateness: Lateness{P99: 1234.5}, Waits: []Wait{{Tenant: "acme"}}},
			[]string{"promises held", "jobs</th><td>20,000<", "lateness ms, p99</th><td>1,234.5<", "<td>acme</td>"},
			[]string{"<svg", "broken.", "mean little"},
		},
		"broken promises": {
			Result{Lost: 2, Early: 1}, []string{"2 lost, 1 started early"}, []string{"promises held"},
		},
		"plots": {
			Result{Scenario: "spike", Timeline: timeline},
			[]string{
				"Backlog", `points="88,12 770,192"`, "Starts per second", `points="88,192 770,12"`,
				"Lateness", `"series0" points="88,192 770,102"`, `"series1" points="88,102 770,12"`,
			},
			[]string{"<script", "src=", "href=", "url("},
		},
		"plots of enqueue": {
			Result{Scenario: "enqueue", Timeline: timeline},
			[]string{"Jobs accepted", "Submits per second", "Latency"}, []string{"Backlog"},
		},
		"one empty sample": {
			Result{Timeline: []Sample{{}}}, []string{`points="88,192 88,192"`}, []string{"NaN"},
		},
		"markup stays text": {
			Result{Scenario: "<b>", Redis: "<b>", Waits: []Wait{{Tenant: "<b>"}}}, []string{"&lt;b&gt;"}, []string{"<b>"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var page strings.Builder
			if err := c.result.WriteHTML(&page); err != nil {
				t.Fatal(err)
			}
			for _, text := range c.has {
				if !strings.Contains(page.String(), text) {
					t.Errorf("the report lacks %q:\n%s", text, &page)
				}
			}
			for _, text := range c.lacks {
				if strings.Contains(page.String(), text) {
					t.Errorf("the report has %q:\n%s", text, &page)
				}
			}
		})
	}
}

func TestHTML_ReturnsAWriteError(t *testing.T) {
	t.Parallel()
	r, w := io.Pipe()
	r.Close()
	if err := (Result{}).WriteHTML(w); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the writer's error", err)
	}
}
