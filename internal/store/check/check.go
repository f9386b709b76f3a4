// Package check works out every index and count of a store from its jobs, says where Redis differs, and can repair
// that. Each script sees a small part at one instant, so a check is safe, and exact, while the store is in use.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/redisconn"
	"github.com/ninesharp/ninesharp/internal/store"
)

const (
	maxFindings    = 1000
	itemsPerScript = 200
	rowsPerScript  = 50
)

// Run checks every shard, and with repair puts right what it can. It takes the place of any check that is under way.
func Run(ctx context.Context, s *store.Store, repair bool) (job.CheckReport, error) {
	report := job.CheckReport{Findings: []job.Finding{}}
	for _, sh := range s.Shards() {
		c := checker{shard: sh, token: store.NewToken(), repair: repair, report: &report, keys: map[string][]string{}}
		err := c.run(ctx)
		if err != nil && strings.Contains(err.Error(), layout.ErrorCheckReplaced) {
			err = job.ErrWrongState.Problem("", "another check has taken the place of this one")
		}
		if err != nil {
			return report, err
		}
	}
	return report, nil
}

// A checker checks one shard.
type checker struct {
	shard  *store.Shard
	token  string
	repair bool
	report *job.CheckReport
	keys   map[string][]string // by family, what follows it in each key
}

// errStop ends the check of a shard that is too damaged to go on with, unless it is repaired.
var errStop = errors.New("stop")

func (c *checker) run(ctx context.Context) error {
	problemsBefore := c.report.Problems
	// Each step relies on what those before it have repaired.
	steps := []func(context.Context) error{
		c.checkTypes, c.repeat("check/begin_check"), c.checkTickets, c.checkJobs, c.checkMembers, c.repeat("check/check_pages"),
		c.checkLanes, c.checkTotals,
	}
	for _, step := range steps {
		if err := step(ctx); errors.Is(err, errStop) {
			return nil
		} else if err != nil {
			return err // the sweeper ends the check
		}
	}
	isSound := c.repair || c.report.Problems == problemsBefore
	return c.repeat("check/end_check", isSound)(ctx)
}

func (c *checker) found(problem string, repaired bool) {
	c.report.Problems++
	if repaired {
		c.report.Repaired++
	}
	if len(c.report.Findings) < maxFindings {
		problem = strings.ReplaceAll(problem, layout.Separator, "/")
		c.report.Findings = append(c.report.Findings, job.Finding{Shard: c.shard.Number(), Problem: problem, Repaired: repaired})
	}
}

// call runs a script of lua/check, and reports whether it has more to do.
func (c *checker) call(ctx context.Context, script string, args ...any) (more bool, err error) {
	var reply struct {
		Findings   []job.Finding
		More, Stop bool
	}
	err = c.shard.Run(ctx, script, &reply, slices.Concat([]any{c.token, c.repair}, args)...)
	for _, finding := range reply.Findings {
		c.found(finding.Problem, finding.Repaired)
	}
	if reply.Stop {
		return false, errStop
	}
	return reply.More, err
}

// repeat returns a step that calls a script until it has no more to do.
func (c *checker) repeat(script string, args ...any) func(context.Context) error {
	return func(ctx context.Context) error {
		for {
			if more, err := c.call(ctx, script, args...); !more {
				return err
			}
		}
	}
}

// callWithList calls a script for each part of a list, which follows its other arguments.
func (c *checker) callWithList(ctx context.Context, script string, list []string, perScript int, args ...any) error {
	for part := range slices.Chunk(list, perScript) {
		withPart := append(slices.Clone(args), len(part))
		for _, item := range part {
			withPart = append(withPart, item)
		}
		if _, err := c.call(ctx, script, withPart...); err != nil {
			return err
		}
	}
	return nil
}

// checkTypes lists the shard's keys, and finds those of the wrong type. A repair deletes them.
func (c *checker) checkTypes(ctx context.Context) error {
	wrong := 0
	err := c.shard.ScanKeys(ctx, layout.KeyPrefix, func(keys []redisconn.Key) error {
		for _, key := range keys {
			family, suffix, wanted := layout.FamilyOf(key.Name)
			if wanted == "" || key.Type == wanted {
				c.keys[family] = append(c.keys[family], suffix)
				continue
			}
			wrong++
			c.found(fmt.Sprintf("the key %s is a %s, and should be a %s", key.Name, key.Type, wanted), c.repair)
			if c.repair {
				if err := c.shard.Primary().Unlink(ctx, c.shard.Prefix()+key.Name).Err(); err != nil {
					return redisconn.Unavailable(err)
				}
			}
		}
		return nil
	})
	if err == nil && wrong > 0 && !c.repair {
		return errStop
	}
	return err
}

func (c *checker) checkJobs(ctx context.Context) error {
	for _, bucket := range c.keys[layout.KeyRecords] {
		err := c.shard.ScanHash(ctx, layout.KeyRecords+bucket, func(ids, _ []string) error {
			c.report.Jobs += int64(len(ids))
			for part := range slices.Chunk(ids, itemsPerScript) {
				if _, err := c.call(ctx, "check/check_jobs", strings.Join(part, "")); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkMembers(ctx context.Context) error {
	for _, family := range []string{
		layout.KeyLane, layout.KeyExpiries, layout.KeySerialQueue, layout.KeyReady, layout.KeyOldest, layout.KeyTimers, layout.KeyRecounts,
		layout.KeyThrottled, layout.KeyDispatchQueue, layout.KeyOccasions, layout.KeyBehind, layout.KeyRowNames,
	} {
		for _, suffix := range c.keys[family] {
			err := c.shard.ScanSortedSet(ctx, family+suffix, func(members []string) error {
				return c.callWithList(ctx, "check/check_members", members, itemsPerScript, family, suffix)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkTickets comes first, since the other steps find the tickets that are out by their expirations, and the stops by their names.
func (c *checker) checkTickets(ctx context.Context) error {
	return c.checkRows(ctx, layout.RowTicket+layout.RowStop, nil)
}

func (c *checker) checkLanes(ctx context.Context) error {
	var fields []string
	for _, lane := range c.keys[layout.KeyLane] {
		fields = append(fields, layout.RowLane+lane)
	}
	return c.checkRows(ctx, layout.RowLane, fields)
}

func (c *checker) checkTotals(ctx context.Context) error {
	var causes []string
	err := c.shard.ScanSortedSet(ctx, layout.KeyCauses, func(members []string) error {
		for _, cause := range members {
			causes = append(causes, layout.RowCause+cause)
		}
		return nil
	})
	if err != nil {
		return err
	}
	kinds := layout.RowShard + layout.RowTenant + layout.RowQueue + layout.RowWorker + layout.RowLeaseBatch + layout.RowSchedule +
		layout.RowUnfinished + layout.RowExclusion + layout.RowCause
	return c.checkRows(ctx, kinds, causes)
}

// checkRows checks the rows of some fields, and all those of some kinds that exist or have been counted afresh.
func (c *checker) checkRows(ctx context.Context, kinds string, fields []string) error {
	err := c.shard.ScanHash(ctx, layout.KeyRows, func(found, _ []string) error {
		for _, field := range found {
			if field = strings.TrimPrefix(field, layout.RowRecount); field != "" && strings.Contains(kinds, field[:1]) {
				fields = append(fields, field)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(fields)
	return c.callWithList(ctx, "check/check_rows", slices.Compact(fields), rowsPerScript)
}
