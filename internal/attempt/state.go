package attempt

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// progressDelay is how long progress waits before it is saved, in case a newer value or another save comes.
const progressDelay = time.Second

// ErrEnded is the error of a save that comes after the attempt has ended.
var ErrEnded = errors.New("the attempt is over")

// Saver stores what an attempt saves. It gets one save at a time, and returns once that is stored.
type Saver interface {
	Save(job.Save) error
}

// state holds an attempt's progress, checkpoint and steps.
type state struct {
	saver    Saver
	progress atomic.Uint64 // the bits of a float64
	dirty    atomic.Bool   // progress has changed since it was last saved
	// saveMu is held through each save. Saves must go in order, or the store would drop the earlier one's checkpoint.
	saveMu sync.Mutex
	closed bool // guarded by saveMu

	mu         sync.Mutex
	timer      *time.Timer
	checkpoint json.RawMessage
	recorded   map[string]job.Step // by earlier attempts
	used       map[string]bool     // the names of this attempt's steps
	sleepErr   error               // set once a sleep has begun
}

// loadState returns the attempt's state, and makes it on first use.
func (a *Attempt) loadState() *state {
	if s := a.state.Load(); s != nil {
		return s
	}
	s := &state{saver: a.Saver, checkpoint: a.Job.Checkpoint, recorded: map[string]job.Step{}, used: map[string]bool{}}
	for _, step := range a.Job.Steps {
		s.recorded[step.Name] = step
	}
	a.state.CompareAndSwap(nil, s)
	return a.state.Load()
}

// Progress notes how much is done, to be saved soon.
func (a *Attempt) Progress(fraction float64) error {
	if fraction < 0 || fraction > 1 || math.IsNaN(fraction) {
		return job.ErrInvalid.Problem("progress", "expected a fraction from 0 to 1, got %v", fraction)
	}
	s := a.loadState()
	s.progress.Store(math.Float64bits(fraction))
	s.flushSoon()
	return nil
}

// flushSoon marks the progress as dirty, and sets the timer unless it is set already.
func (s *state) flushSoon() {
	// Load first, so that a handler's tight loop of Progress calls does not pay for a Swap each time.
	if s.dirty.Load() || s.dirty.Swap(true) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer == nil {
		s.timer = time.AfterFunc(progressDelay, s.flush)
	} else {
		s.timer.Reset(progressDelay)
	}
}

// Checkpoint saves v as JSON.
func (a *Attempt) Checkpoint(v any) error {
	checkpoint, err := encode("checkpoint", v, job.MaxCheckpointBytes)
	if err != nil {
		return err
	}
	if err := a.loadState().save(job.Save{Checkpoint: checkpoint}); err != nil {
		return fmt.Errorf("save the checkpoint: %w", err)
	}
	return nil
}

// LastCheckpoint decodes the checkpoint that this attempt or an earlier one saved last, if there is one.
func (a *Attempt) LastCheckpoint(into any) error {
	s := a.loadState()
	s.mu.Lock()
	checkpoint := s.checkpoint
	s.mu.Unlock()
	if len(checkpoint) == 0 {
		return nil
	}
	if err := json.Unmarshal(checkpoint, into); err != nil {
		return fmt.Errorf("the checkpoint does not decode into %T: %w", into, err)
	}
	return nil
}

// save sends a save, with the progress if that is dirty. If the save fails, the progress is dirty again.
func (s *state) save(save job.Save) error {
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	if s.closed {
		return ErrEnded
	}
	if s.dirty.Swap(false) {
		save.Progress = new(math.Float64frombits(s.progress.Load()))
	}
	if save.Progress == nil && save.Checkpoint == nil && save.Step == nil {
		return nil
	}
	if err := s.saver.Save(save); err != nil {
		if save.Progress != nil {
			s.flushSoon()
		}
		return err
	}
	if save.Checkpoint != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.checkpoint = save.Checkpoint
	}
	return nil
}

func (s *state) flush() {
	_ = s.save(job.Save{}) // progress is only for display, and a handler learns of a lost lease from its context
}

// close saves the last progress, and waits for any save that is under way.
func (s *state) close() {
	s.flush()
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	s.closed = true
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
}
