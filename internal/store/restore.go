package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// One script of an import takes up to so many items, and about so many bytes.
const (
	restoreItems = 100
	restoreBytes = 2 << 20
)

// Restored is what became of an item of an export. With neither field set, it was here already.
// A call that fails still answers for the items that it stored.
type Restored struct {
	Created bool
	// Conflict says what is in its way, and was left as it is.
	Conflict string
}

// restoration is one item for an import script.
type restoration struct {
	place  int    // among the answers
	name   string // in a conflict's text
	shards []*Shard
	args   []any
}

// RestoreJobs stores jobs under their own ids. The caller has checked them.
func (s *Store) RestoreJobs(ctx context.Context, jobs []ArchivedJob) ([]Restored, error) {
	items := make([]restoration, len(jobs))
	for i, j := range jobs {
		items[i] = restoration{i, fmt.Sprint("job ", j.ID), []*Shard{s.shardOf(j.ID)}, encodeArchived(j)}
	}
	slices.SortStableFunc(items, func(a, b restoration) int { return cmp.Compare(jobs[a.place].ID, jobs[b.place].ID) })
	return s.restore(ctx, "importjobs", items)
}

// RestoreKeys stores merged keys, whose jobs must be here.
func (s *Store) RestoreKeys(ctx context.Context, keys []MergedKey) ([]Restored, error) {
	items := make([]restoration, len(keys))
	for i, k := range keys {
		items[i] = restoration{
			i, fmt.Sprintf("a request merged into job %d", k.Job), []*Shard{s.shardOfTenant(k.Tenant)},
			[]any{spell(k.Job), k.Tenant, keyName(k.Tenant, k.Key), k.Digest},
		}
	}
	return s.restore(ctx, "importkeys", items)
}

// RestoreSchedules stores schedules with their next occasions and their counters.
func (s *Store) RestoreSchedules(ctx context.Context, puts []SchedulePut) ([]Restored, error) {
	items := make([]restoration, len(puts))
	for i, p := range puts {
		items[i] = restoration{i, fmt.Sprintf("schedule %q of tenant %q", p.Name, p.Tenant), []*Shard{s.shardOfTenant(p.Tenant)}, []any{
			p.row(), p.Plan, p.Owner, p.Queue, p.Paused, spellTime(p.CreatedAt),
			spellTime(p.Next), spellTime(p.LastRunAt), spellIfSet(p.LastJob), p.Skipped,
		}}
	}
	return s.restore(ctx, "importschedules", items)
}

// Settings are the values of a tenant or a queue or, with no name, the tenant defaults.
type Settings struct {
	Name  string `json:"name,omitempty"`
	Queue bool   `json:"-"`
	job.TenantChange
}

// RestoreSettings adds values. It leaves alone a tenant or a queue that has another value for one of them.
func (s *Store) RestoreSettings(ctx context.Context, list []Settings) ([]Restored, error) {
	items := make([]restoration, len(list))
	for i, c := range list {
		args := []any{c.Queue, c.Name, 0}
		for _, pair := range tenantChanges(c.TenantChange) {
			if len(pair) > 0 && pair[1] != "" {
				args = append(args, pair...)
			}
		}
		args[2] = (len(args) - 3) / 2
		items[i] = restoration{i, "the tenant defaults", s.shards, args}
		if c.Queue {
			items[i].name = fmt.Sprintf("the settings of queue %q", c.Name)
		} else if c.Name != defaultsName {
			items[i].name, items[i].shards = fmt.Sprintf("the settings of tenant %q", c.Name), []*Shard{s.shardOfTenant(c.Name)}
		}
	}
	return s.restore(ctx, "importsettings", items)
}

// RestoreTokens stores tokens whose names are free.
func (s *Store) RestoreTokens(ctx context.Context, tokens []Token) ([]Restored, error) {
	answers := make([]Restored, len(tokens))
	before, err := s.Tokens(ctx)
	if err != nil {
		return answers, err
	}
	for i, t := range tokens {
		stored, err := s.PutToken(ctx, t)
		switch {
		case errors.Is(err, job.ErrKeyConflict) || err == nil && (stored.Role != t.Role || stored.Tenant != t.Tenant):
			answers[i].Conflict = fmt.Sprintf("token %q: another token has its name", t.Name)
		case err != nil:
			return answers, err
		default:
			answers[i].Created = !slices.Contains(before, stored)
		}
	}
	return answers, nil
}

func (s *Store) restore(ctx context.Context, script string, items []restoration) ([]Restored, error) {
	answers := make([]Restored, len(items))
	for _, sh := range s.shards {
		rest := slices.DeleteFunc(slices.Clone(items), func(r restoration) bool { return !slices.Contains(r.shards, sh) })
		for len(rest) > 0 {
			args, n := []any{0}, 0
			for bytes := 0; n < min(len(rest), restoreItems) && bytes < restoreBytes; n++ {
				args, bytes = append(args, rest[n].args...), bytes+rest[n].size()
			}
			args[0] = n
			if err := sh.checkRoom(); err != nil {
				return answers, err
			}
			letters, err := sh.run(ctx, script, args...)
			if err != nil {
				return answers, err
			}
			for i, item := range rest[:n] {
				answers[item.place].note(item, sh, letters.at(i).text())
			}
			rest = rest[n:]
		}
	}
	return answers, nil
}

func (r restoration) size() (bytes int) {
	for _, arg := range r.args {
		text, _ := arg.([]byte) // all that can be long
		bytes += len(text)
	}
	return bytes
}

var conflicts = map[byte]string{
	'i': "another job has its id",
	'k': "its key or its occasion belongs to job",
	'u': "its unique key is held by job",
	'm': "that job is not here",
	'd': "what is here differs",
	'e': "its tenant is being deleted",
	'q': "it needs a new queue, and there are 1,000 already",
}

// note takes a shard's answer. An item for all shards counts as created only once the last has it.
func (r *Restored) note(item restoration, sh *Shard, answer string) {
	if conflict := conflicts[answer[0]]; conflict != "" {
		if r.Conflict = item.name + ": " + conflict; len(answer) > 1 {
			r.Conflict += fmt.Sprint(" ", parseNumber(answer[1:]))
		}
	}
	r.Created = answer == "+" && r.Conflict == "" && sh == item.shards[len(item.shards)-1]
}

// Settle ends an import: it lets every line that has no job in front move on.
func (s *Store) Settle(ctx context.Context) error {
	for _, sh := range s.shards {
		for more := true; more; {
			answer, err := sh.run(ctx, "settle")
			if err != nil {
				return err
			}
			more = answer.int() == 1
		}
	}
	return nil
}

// Remember keeps a text under a token for some time.
func (s *Store) Remember(ctx context.Context, token, text string, kept time.Duration) error {
	_, err := s.shards[0].run(ctx, "memo", token, text, millis(kept))
	return err
}

// Recall returns what Remember kept, or "".
func (s *Store) Recall(ctx context.Context, token string) (string, error) {
	text, err := s.shards[0].read(ctx, "memo", token, "", 0)
	return text.text(), err
}
