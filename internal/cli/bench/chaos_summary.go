package bench

import (
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/ninesharp/ninesharp/bench"
	"github.com/ninesharp/ninesharp/bench/chaos"
	"github.com/ninesharp/ninesharp/bench/chaos/checker"
)

func chaosSummary(r chaos.Result) string {
	s := &benchSheet{Result: bench.Result{Scenario: r.Scenario}, printer: message.NewPrinter(language.English)}
	s.title("%d jobs through %d faults, %d of them failovers, in %.0f s", r.Jobs, r.Faults, len(r.Failovers), r.Seconds)
	for _, v := range r.Promises {
		s.verdict(v)
	}
	s.text.WriteString("\n")
	s.row("Jobs", "%d completed, %d lost; %d dead, %d cancelled and %d expired", r.Completed, r.Lost, r.Dead, r.Cancelled, r.Expired)
	s.row("Harm done", "%d submits went unanswered, and %d runs on NATS were cut short and ran again", r.Unanswered, r.Interrupted)
	s.row("Start delay", "median %d ms, 99%% %d ms, most %d ms", r.Lateness.P50, r.Lateness.P99, r.Lateness.Max)
	for _, failover := range r.Failovers {
		s.failover(failover)
	}
	s.row("Redis", "%s", r.Redis)
	s.row("Seed", "%s", strconv.FormatUint(r.Seed, 10))
	if r.Evidence != "" {
		s.row("Evidence", "the history and the logs are in %s", r.Evidence)
	}
	return s.text.String()
}

func (s *benchSheet) verdict(v checker.Verdict) {
	switch {
	case v.Breaches > 0:
		s.row(v.Promise, "BROKEN, %d in all:", v.Breaches)
		for _, example := range v.Examples {
			s.row("", "  %s", example)
		}
	case v.Cases == 0:
		s.row(v.Promise, "NOT TESTED: there were no %s", v.Unit)
	default:
		s.row(v.Promise, "held over %d %s", v.Cases, v.Unit)
	}
}

func (s *benchSheet) failover(r checker.Recovery) {
	switch {
	case r.Seconds == nil:
		s.row("Failover", "%s: no job flowed again", r.Fault)
	case !r.Alone:
		s.row("Failover", "%s: jobs flowed %.2f s after the promotion, amid other faults", r.Fault, *r.Seconds)
	case *r.Seconds > checker.RecoveryTarget.Seconds():
		s.row("Failover", "%s: jobs flowed %.2f s after the promotion, OVER the target of %v", r.Fault, *r.Seconds, checker.RecoveryTarget)
	default:
		s.row("Failover", "%s: jobs flowed %.2f s after the promotion", r.Fault, *r.Seconds)
	}
}
