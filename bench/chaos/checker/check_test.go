package checker

import (
	"slices"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestASoundHistoryPasses(t *testing.T) {
	t.Parallel()
	s := newStory()
	found := s.check(Demand{Jobs: len(s.Finals), Faults: 1, Failovers: 1})
	if err := found.Err(); err != nil {
		t.Fatalf("%v: %+v", err, found.Promises)
	}
	want := Figures{
		Jobs: len(s.Finals), Completed: len(s.Finals) - 3, Dead: 1, Cancelled: 1, Expired: 1, Unanswered: 1, Reruns: 2, Interrupted: 1,
		Seconds: found.Seconds, Lateness: found.Lateness,
	}
	if found.Figures != want {
		t.Errorf("got %+v, want %+v", found.Figures, want)
	}
}

func TestAFailedRequestMayOrMayNotHaveBeenApplied(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*story){
		"a submit that made a job": func(s *story) { s.rerun.Answer, s.rerun.Job = Unknown, 0 },
		"a submit that made none":  func(s *story) { s.Add(Event{Submit: &Submit{Call: answered(1400, Unknown), Key: "k", Sum: 9100}}) },
		"a cancel that worked":     func(s *story) { s.Cancels[0].Answer = Unknown },
		"a cancel that did not":    func(s *story) { s.Add(Event{Cancel: &Cancel{Call: answered(1005, Unknown), Job: s.delayed.Job}}) },
		"a report that counted":    func(s *story) { s.timely.Answer = Unknown },
		"a late repeat of a report that counted": func(s *story) {
			s.timely.Answer = Unknown
			s.Add(Event{Report: &Report{Call: answered(9000, Accepted), Job: s.timely.Job, Lease: s.timely.Lease}})
		},
	} {
		s := newStory()
		change(s)
		if err := s.check(Demand{}).Err(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEachRuleFindsItsBreach(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		promise, says string
		spoil         func(*story)
	}{
		{"Kept", "was confirmed at 1001 and is gone", func(s *story) { remove(&s.Finals, s.delayed.final); remove(&s.Runs, s.delayed.run) }},
		{"Kept", "ran under lease", func(s *story) { remove(&s.Finals, s.delayed.final); s.delayed.Answer = Unknown }},
		{"Kept", "is waiting, though the faults had healed", func(s *story) { s.delayed.final.State = job.Waiting }},
		{"Kept", "no worker recorded that success", func(s *story) { remove(&s.Runs, s.delayed.run) }},
		{"Kept", "no worker recorded that success", func(s *story) { s.delayed.end.Outcome = job.OutcomeFailed }},
		{"Kept", "was confirmed, but its result is from", func(s *story) { s.late.Call = answered(2020, Accepted) }},
		{"Kept", "attempts left", func(s *story) { s.doomed.Permanent = false }},
		{"Kept", "nobody cancelled it", func(s *story) { s.Cancels[0].Answer = Refused }},
		{"Kept", "cancel was confirmed, but it is succeeded", func(s *story) { s.Add(Event{Cancel: &Cancel{Call: answered(1005, Accepted), Job: s.delayed.Job}}) }},
		{"Kept", "started after its cancel", func(s *story) { s.lease(s.cancelled, 4100) }},
		{"Kept", "had no expiry", func(s *story) { s.expired.Expires = false }},
		{"Kept", "the store counts", func(s *story) { s.Add(Event{Counts: new(tally(s.Finals[1:]))}) }},
		{"Kept", "have only", func(s *story) { s.Add(Event{Final: s.cancelled}) }},
		{"Kept", "made no job for its occasion at 6000", func(s *story) { s.Schedules[0].Last = 6000 }},
		{"Kept", "confirmed at 1401 by a primary that was cut off", func(s *story) { s.job("a", 1400, 3000) }},
		{"Kept", "granted at 1400 by a primary that was cut off", func(s *story) { s.job("a", 1000, 1400) }},

		{"Never early", "1 ms early", func(s *story) { s.delayed.moveTo(1049) }},
		{"Never early", "2 ms early", func(s *story) { s.delayed.run.Began = 1048 }},
		{"Never early", "50 ms early", func(s *story) { s.rerun.run.RunAt = 1200 }},
		{"Never early", "3 ms early", func(s *story) { s.scheduled[1].moveTo(3997); s.scheduled[1].run.RunAt = 3990 }},

		{"One holder", "while its lease", func(s *story) { s.rerun.moveTo(1109) }},
		{"One holder", "came after its lease", func(s *story) { s.before(s.delayed, 1190) }},
		{"One holder", "ran job", func(s *story) { s.Add(Event{Run: new(*s.delayed.run)}) }},

		{"Fenced", "replaced", func(s *story) { s.lease(s.delayed.final, 1190) }},
		{"Fenced", "had expired", func(s *story) { s.late.Answer, s.late.Renew = Accepted, true }},
		{"Fenced", "had expired", func(s *story) { s.timely.Call = answered(2301, Unknown) }},
		{"Fenced", "whose report was refused", func(s *story) { s.timely.Answer = Refused }},

		{"Once per key", "was answered with job", func(s *story) { s.repeat.Job = s.delayed.Job }},
		{"Once per key", "accepted with another payload", func(s *story) { s.changed.Answer, s.changed.Job = Duplicate, s.repeated.Job }},
		{"Once per key", "was refused", func(s *story) { s.repeat.Answer = Refused }},
		{"Once per key", "and its repeats made", func(s *story) {
			twin := s.job("a", 2100, 2300)
			remove(&s.Submits, twin.Submit)
			twin.hold(s.repeated.Sum)
		}},
		{"Once per key", "for its occasion at 3000", func(s *story) { s.scheduled[1].final.Occasion = 3000 }},

		{"Capped", "held 3 leases", func(s *story) { s.capped[2].moveTo(3109) }},
		{"Capped", "rated past 10 a second", func(s *story) { s.rated[2].moveTo(3197) }},

		{"Fair", "only 0 of tenant small's 20 jobs", func(s *story) { s.postpone("small") }},
		{"Fair", "and 0 jobs", func(s *story) { s.postpone("low") }},
		{"Fair", "started 0, ", func(s *story) { s.postpone("high") }},

		{"Untouched", "reached w with another payload", func(s *story) { s.delayed.run.Sum = 9100 }},
		{"Untouched", "nobody sent", func(s *story) { s.scheduled[0].hold(9100) }},
		{"Untouched", "than it was submitted with", func(s *story) { s.delayed.hold(s.rerun.Sum) }},

		{"Serial", "started before job", func(s *story) { s.second.moveTo(2419) }},
		{"Serial", "started before job", func(s *story) { s.first.moveTo(2450) }},

		{"Unique", "had not started", func(s *story) { s.renewed.final.Created = 2599 }},
		{"Unique", "which had started", func(s *story) { s.merged.Call = answered(2601, Duplicate) }},
		{"Unique", `"keep", does not hold`, func(s *story) { s.kept.hold(s.merged.Sum) }},
		{"Unique", `"replace", does not hold`, func(s *story) { s.replaced.hold(s.replaced.Sum) }},
	} {
		t.Run(c.promise+"/"+c.says, func(t *testing.T) {
			t.Parallel()
			s := newStory()
			c.spoil(s)
			found := s.check(Demand{})
			verdict := found.Promises[slices.IndexFunc(found.Promises, func(v Verdict) bool { return v.Promise == c.promise })]
			if err := found.Err(); err == nil || !strings.Contains(err.Error(), c.promise) || !strings.Contains(strings.Join(verdict.Examples, "\n"), c.says) {
				t.Errorf("got %v, with %+v", err, verdict)
			}
		})
	}
}

// postpone makes a tenant of the contest wait until the others are done.
func (s *story) postpone(tenant string) {
	for _, t := range s.floods[tenant] {
		t.moveTo(t.run.Started + 100_000)
	}
}

func TestFiguresCountWhatWentWrong(t *testing.T) {
	t.Parallel()
	s := newStory()
	remove(&s.Finals, s.first.final)
	s.second.final.State = job.Running
	s.rerun.moveTo(1109)
	s.delayed.moveTo(1049)
	if got := s.check(Demand{}); got.Lost != 2 || got.Duplicates != 1 || got.Early != 1 {
		t.Errorf("got %+v", got.Figures)
	}
}

func TestARunThatProvesTooLittleFails(t *testing.T) {
	t.Parallel()
	for says, weaken := range map[string]func(*story, *Demand){
		"jobs of 5000":                    func(_ *story, d *Demand) { d.Jobs = 5000 },
		"1 faults of 2":                   func(_ *story, d *Demand) { d.Faults = 2 },
		"1 failovers of 2":                func(_ *story, d *Demand) { d.Failovers = 2 },
		"struck while jobs were starting": func(s *story, _ *Demand) { s.failover.From = 900 },
		"no job flowed":                   func(s *story, _ *Demand) { s.failover.Promoted = 900_000 },
		"left a submit unanswered":        func(s *story, _ *Demand) { s.Submits = slices.DeleteFunc(s.Submits, isUnknown) },
		"cost a worker its lease": func(s *story, _ *Demand) {
			s.Runs = slices.DeleteFunc(s.Runs, func(r *Run) bool { return r.Started == 1010 })
		},
		"counts were not read":           func(s *story, _ *Demand) { s.Counts = []*job.Counts{} },
		"Fenced was not put to the test": func(s *story, _ *Demand) { s.late.Answer = Unknown },
		"Capped was not put to the test": func(s *story, _ *Demand) { s.Limits[0].MaxRunning = 3 },
		"Fair was not put to the test":   func(s *story, _ *Demand) { s.Contests[0].Low = "absent" },
	} {
		s, demand := newStory(), Demand{}
		weaken(s, &demand)
		if err := s.check(demand).Err(); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func isUnknown(s *Submit) bool { return s.Answer == Unknown }

func TestRecoveryLastsUntilAJobStartsOnNATS(t *testing.T) {
	t.Parallel()
	s := newStory()
	if got := s.check(Demand{}).Failovers[0]; *got.Seconds != 0.35 || !got.Alone {
		t.Errorf("got %v s, alone %v", *got.Seconds, got.Alone)
	}
	s.Add(Event{Fault: &Fault{From: 3900, To: 5000}})
	if s.check(Demand{}).Failovers[0].Alone {
		t.Error("a failover counts as alone beside another fault")
	}
}
