package main

import (
	"strings"
	"testing"
)

func TestTable_ShowsMediansRatiosAndFailures(t *testing.T) {
	t.Parallel()
	runs, err := parseRuns([]byte("\ufeff" + `
{"system":"river","workload":"burst","result":{"workers":2000,"jobs_per_second":4000,"cpu_us_per_job":{"total":400}}}
{"system":"river","workload":"burst","result":{"workers":2000,"jobs_per_second":6000,"cpu_us_per_job":{"total":500}}}
{"system":"river","workload":"burst","error":"too\nslow","result":{"jobs_per_second":1}}
{"system":"ninesharp","workload":"burst","result":{"workers":200,"jobs_per_second":90000,"cpu_us_per_job":{"total":30}}}
{"system":"ninesharp","workload":"burst","result":{"workers":200,"jobs_per_second":10000,"cpu_us_per_job":{"total":20}}}
{"system":"ninesharp","workload":"burst","result":{"workers":200,"jobs_per_second":60000,"cpu_us_per_job":{"total":90}}}
{"system":"asynq","workload":"burst","result":{"duplicates":2,"jobs_per_second":3000,"cpu_us_per_job":{"total":300}}}
{"system":"asynq","workload":"burst","jobs":1000,"error":"no store"}
{"system":"asynq","workload":"steady","result":{"early":7,"lateness_ms":{"p50":-400,"p99":80}}}
{"system":"river","workload":"steady","result":{"early":0,"lateness_ms":{"p50":10,"p99":100}}}
{"system":"ninesharp","workload":"steady","result":{"early":0,"lateness_ms":{"p50":1,"p99":4}}}
`))
	if err != nil {
		t.Fatal(err)
	}
	want := `| Workload | Median | Runs | ninesharp | Asynq | River | ninesharp ÷ best peer |
|---|---|--:|--:|--:|--:|--:|
| burst | jobs/s | 1–3 | 60,000 | 3,000 | 5,000 (2,000 slots) (1 of 3 failed) | 12.00× River |
| burst | CPU µs/job | 1–3 | 30 | 300 | 450 (2,000 slots) (1 of 3 failed) | 0.100× Asynq |
| burst, 1,000 jobs | jobs/s | 1 | – | failed | – | – |
| burst, 1,000 jobs | CPU µs/job | 1 | – | failed | – | – |
| steady | CPU µs/job | 1 | – | – | – | – |
| steady | p99 lateness, ms | 1 | 4.0 | 80.0 | 100.0 | 0.050× Asynq |
| steady | jobs started early | 1 | 0 | 7 | 0 | – |

- river failed on burst: 'too slow'
- asynq repeated 2 jobs in a run of burst.
- asynq failed on burst, 1,000 jobs: 'no store'
`
	if got := markdown(runs); got != strings.ReplaceAll(want, "'", "`") {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestRun_FailsOnABadStatusOrNoResult(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status       int
		stdout, want string
	}{
		{0, `{"seconds":1}`, ""},
		{1, `{"seconds":1}`, "exit status 1: 3 lost"},
		{0, "", "unreadable result: unexpected end of JSON input"},
	} {
		var r run
		r.setOutcome(c.status, []byte(c.stdout), []byte("3 lost\n"))
		if r.Error != c.want {
			t.Errorf("status %d and %q gave the error %q, want %q", c.status, c.stdout, r.Error, c.want)
		}
	}
}

func TestResults_ThatAreBadAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	for data, want := range map[string]string{
		"\n":                                  "no results",
		"\n{\"system\"":                       "line 2: unexpected end of JSON input",
		`{"system":"x","workload":"burst"}`:   `line 1: unknown system "x"`,
		`{"system":"river","workload":"nap"}`: `line 1: unknown workload "nap"`,
	} {
		if _, err := parseRuns([]byte(data)); err == nil || err.Error() != want {
			t.Errorf("%q gave %v, want %s", data, err, want)
		}
	}
}
