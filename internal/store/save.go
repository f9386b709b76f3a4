package store

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Save is what an attempt keeps for later ones. The caller has checked it, and its JSON is compact.
type Save struct {
	Renewal
	// Sequence, if set, rises with each save under a lease, so that one which arrives late cannot undo another.
	Sequence   int64
	Progress   *float64
	Checkpoint []byte
	// Step names a step to record, unless it is recorded already. Sleep, if set, is how long it lasts.
	Step   string
	Result []byte
	Sleep  *job.Duration
}

const stepsFull = -2 * time.Millisecond // see lua/save.lua

// Save saves under a valid lease, which it renews. It returns the time left.
func (s *Store) Save(ctx context.Context, save Save) (time.Duration, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	saved := gather([]Save{save}, func(Save) *gatherer[Save, time.Duration] { return &s.shardOf(save.Lease).saves })[0]
	switch {
	case saved.out == stepsFull:
		return 0, job.ErrTooLarge.Problem("step", "step %q would take the job's steps past %d KiB in all; keep large results elsewhere, and record where",
			save.Step, job.MaxStepsBytes>>10)
	case saved.out < 0:
		return 0, leaseLost(save.Lease)
	}
	return saved.out, saved.err
}

// The script reads what the job has saved before, which may be much more than is added.
func weighSave(s Save) int { return 8*itemWeight + len(s.Checkpoint) + len(s.Result) }

func (sh *Shard) save(ctx context.Context, saves []Save) ([]time.Duration, error) {
	args := []any{len(saves)}
	for _, s := range saves {
		progress := ""
		if s.Progress != nil {
			progress = strconv.FormatFloat(*s.Progress, 'g', -1, 64)
		}
		args = append(args, spell(s.Lease), setting(millis(s.Length), 0), setting(s.Sequence, 0), progress, s.Checkpoint,
			quoteIfSet(s.Step), spellWait(s.Sleep), s.Result)
	}
	answer, err := sh.run(ctx, "save", args...)
	return decodeLeft(answer), err
}

// decodeSaved reads the three parts that lua/include/saved.lua describes.
func decodeSaved(j *job.Job, saved reply) {
	fraction, _, _ := strings.Cut(saved.at(0).text(), "\t")
	if progress, err := strconv.ParseFloat(fraction, 64); err == nil {
		j.Progress = &progress
	}
	j.Checkpoint = optionalJSON(saved.at(1).text())
	for line := range strings.Lines(saved.at(2).text()) {
		f := fields{strings.TrimSuffix(line, "\n")}
		j.Steps = append(j.Steps, job.Step{Name: unquote(f.text()), At: f.time(), Until: f.time(), Result: optionalJSON(f.text())})
	}
}

func optionalJSON(text string) json.RawMessage {
	if text == "" {
		return nil
	}
	return json.RawMessage(text)
}
