package checker

import (
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// tale is the events of one job that succeeded.
type tale struct {
	*Submit
	run   *Run
	end   *End
	final *Final
}

// story is a sound history that puts every promise to the test. Its jobs are named for tests to spoil.
type story struct {
	History
	last int64 // of the numbers given out

	delayed, rerun, repeated, first, second, kept, replaced, renewed tale
	capped, rated, scheduled                                         [3]tale
	floods                                                           map[string][]tale

	overstayed      *Run
	late, timely    *Report
	repeat, changed *Submit
	merged          *Submit
	cancelled       *Final
	expired         *Submit
	doomed          *End
	failover        *Fault
}

func (s *story) number() int64 { s.last++; return s.last }

func answered(at Millis, answer Answer) Call { return Call{Sent: at, Answered: at + 1, Answer: answer} }

// stored adds a job that is submitted at an instant and ends in a state.
func (s *story) stored(tenant string, at Millis, state job.State) (*Submit, *Final) {
	id := s.number()
	submit := &Submit{Call: answered(at, Accepted), Job: id, Tenant: tenant, Key: string(rune('A' + id)), Sum: Sum(id), Due: at}
	final := &Final{Job: id, State: state, Tenant: tenant, Queue: job.Default, Sum: submit.Sum, Created: at, Finished: at + 5}
	s.Add(Event{Submit: submit, Final: final})
	return submit, final
}

// lease adds a run under a lease of 100 ms.
func (s *story) lease(f *Final, at Millis) *Run {
	run := &Run{Job: f.Job, Lease: 10 * s.number(), Worker: "w", Sum: f.Sum, RunAt: f.Created, Started: at, Began: at, Expires: at + 100}
	s.Add(Event{Run: run})
	return run
}

// job adds one that runs for 10 ms and succeeds.
func (s *story) job(tenant string, submitted, started Millis) (t tale) {
	t.Submit, t.final = s.stored(tenant, submitted, job.Succeeded)
	t.run = s.lease(t.final, started)
	t.end = &End{Lease: t.run.Lease, Outcome: job.OutcomeSucceeded}
	t.final.Winner = t.run.Lease
	s.Add(Event{End: t.end})
	t.moveTo(started)
	return t
}

func (t tale) moveTo(at Millis) {
	t.run.Started, t.run.Began, t.run.Expires, t.end.At, t.final.Finished = at, at, at+100, at+9, at+10
}

func (t tale) hold(sum Sum) { t.run.Sum, t.final.Sum = sum, sum }

// again adds another submit that is answered with the same job.
func (s *story) again(t tale, at Millis, change func(*Submit)) *Submit {
	submit := *t.Submit
	submit.Call, submit.Due = answered(at, Duplicate), at+t.Due-t.Sent
	change(&submit)
	s.Add(Event{Submit: &submit})
	return &submit
}

// before gives a job an earlier run, which ends with no report.
func (s *story) before(t tale, at Millis) *Run {
	run := s.lease(t.final, at)
	run.Lease = t.run.Lease - 1
	return run
}

func remove[T any](list *[]*T, item *T) {
	*list = slices.DeleteFunc(*list, func(other *T) bool { return other == item })
}

func newStory() *story {
	s := &story{}
	s.addLeases()
	s.addKeys()
	s.addLimits()
	s.addContest()
	s.addOtherEnds()
	s.failover = &Fault{What: "isolate", From: 1200, Isolated: 1300, Replaceable: 1900, Promoted: 1950, To: 4000}
	s.Add(Event{Fault: s.failover})
	return s
}

func (s *story) addLeases() {
	s.delayed = s.job("a", 1000, 1050)
	s.delayed.Due = 1050
	s.rerun = s.job("a", 1000, 1150)
	s.before(s.rerun, 1010)

	t := s.job("a", 2000, 2200)
	s.overstayed = s.before(t, 2010)
	s.overstayed.HTTP, t.run.HTTP = true, true
	s.late = &Report{Call: answered(2150, Refused), Job: t.Job, Lease: s.overstayed.Lease}
	s.timely = &Report{Call: answered(2209, Accepted), Job: t.Job, Lease: t.run.Lease}
	s.Add(Event{Report: s.late}, Event{Report: s.timely}, Event{End: &End{Lease: s.late.Lease, At: 2149, Outcome: job.OutcomeSucceeded}})
}

func (s *story) addKeys() {
	s.repeated = s.job("a", 2100, 2300)
	s.repeat = s.again(s.repeated, 2110, func(*Submit) {})
	s.changed = s.again(s.repeated, 2120, func(c *Submit) { c.Sum, c.Job, c.Answer = 9001, 0, Refused })
	s.again(s.repeated, 2090, func(c *Submit) { c.Job, c.Answer = 0, Unknown })

	s.first, s.second = s.job("a", 2400, 2410), s.job("a", 2405, 2420)
	s.first.Serial, s.second.Serial = "line", "line"

	s.kept, s.replaced = s.job("a", 2500, 2600), s.job("a", 2500, 2650)
	s.kept.Unique, s.kept.Due = "keep", 2600
	s.replaced.Unique, s.replaced.Due, s.replaced.Replace = "replace", 2600, true
	s.merged = s.again(s.kept, 2550, func(c *Submit) { c.Sum, c.Key = 9002, "merged" })
	s.replaced.hold(s.again(s.replaced, 2550, func(c *Submit) { c.Sum, c.Key = 9003, "replacing" }).Sum)
	s.renewed = s.job("a", 2700, 2800)
	s.renewed.Unique = "keep"

	s.Add(Event{Schedule: &Schedule{Name: "tick", Sum: 9004, First: 3000, Last: 5000, Every: time.Second}})
	for i := range s.scheduled {
		at := Millis(3000 + 1000*i)
		t := s.job("a", at, at+5)
		remove(&s.Submits, t.Submit)
		t.final.Schedule, t.final.Occasion = "tick", at
		t.hold(9004)
		s.scheduled[i] = t
	}
}

func (s *story) addLimits() {
	s.Add(Event{Limit: &Limit{Tenant: "capped", MaxRunning: 2}}, Event{Limit: &Limit{Queue: "rated", Rate: 10, Burst: 2}})
	for i := range s.capped {
		s.capped[i] = s.job("capped", 3000, []Millis{3100, 3105, 3110}[i])
		s.rated[i] = s.job("a", 3000, []Millis{3100, 3100, 3200}[i])
		s.rated[i].final.Queue = "rated"
	}
}

// addContest starts the floods' jobs at 16 : 4 : 1, and one of the small tenant's in each round.
func (s *story) addContest() {
	s.Add(Event{Contest: &Contest{High: "high", Normal: "normal", Low: "low", Small: "small"}})
	s.floods = map[string][]tale{}
	for tenant, share := range map[string]int{"high": 16, "normal": 4, "low": 1} {
		for i := range 20*share + 2*flooded {
			s.floods[tenant] = append(s.floods[tenant], s.job(tenant, 6000, Millis(6100+100*i/share)))
		}
	}
	for round := range Millis(20) {
		s.floods["small"] = append(s.floods["small"], s.job("small", 6050+100*round, 6100+100*round))
	}
}

func (s *story) addOtherEnds() {
	_, s.cancelled = s.stored("a", 4000, job.Cancelled)
	s.Add(Event{Cancel: &Cancel{Call: answered(4005, Accepted), Job: s.cancelled.Job}})
	s.expired, _ = s.stored("a", 4000, job.Expired)
	s.expired.Expires = true
	_, dead := s.stored("a", 4000, job.Dead)
	s.doomed = &End{Lease: s.lease(dead, 4002).Lease, At: 4004, Outcome: job.OutcomeFailed, Permanent: true}
	s.Add(Event{End: s.doomed})
}

// check adds the counts that agree with the final states, unless the story has its own.
func (s *story) check(demand Demand) Findings {
	if s.Counts == nil {
		counts := tally(s.Finals)
		s.Add(Event{Counts: &counts})
	}
	return Check(&s.History, demand)
}
