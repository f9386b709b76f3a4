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

// progressDelay is how long progress waits for a later figure, or for another save to go with.
const progressDelay = time.Second

// ErrOver is the answer to a save that comes after the attempt has ended.
var ErrOver = errors.New("the attempt is over")

// Keeper stores what an attempt saves. It gets one save at a time, and returns once that is kept.
type Keeper interface {
	Save(job.Save) error
}

// memory is what an attempt knows of its job's progress, checkpoint and steps.
type memory struct {
	keeper   Keeper
	fraction atomic.Uint64 // the bits of a float64
	unsent   atomic.Bool   // fraction has changed
	// saving is held through each save. The store drops a checkpoint that a later save has overtaken.
	saving sync.Mutex
	closed bool

	mu         sync.Mutex
	timer      *time.Timer
	checkpoint json.RawMessage
	recorded   map[string]job.Step // by earlier attempts
	used       map[string]bool     // the names of this attempt's steps
	asleep     error
}

func (a *Attempt) remember() *memory {
	if m := a.memory.Load(); m != nil {
		return m
	}
	m := &memory{keeper: a.Keeper, checkpoint: a.Job.Checkpoint, recorded: map[string]job.Step{}, used: map[string]bool{}}
	for _, step := range a.Job.Steps {
		m.recorded[step.Name] = step
	}
	a.memory.CompareAndSwap(nil, m)
	return a.memory.Load()
}

// Progress notes how much is done, to be saved soon.
func (a *Attempt) Progress(fraction float64) error {
	if inRange := fraction >= 0 && fraction <= 1; !inRange {
		return job.ErrInvalid.Problem("progress", "expected a fraction from 0 to 1, got %v", fraction)
	}
	m := a.remember()
	m.fraction.Store(math.Float64bits(fraction))
	m.flushSoon()
	return nil
}

func (m *memory) flushSoon() {
	if m.unsent.Load() || m.unsent.Swap(true) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer == nil {
		m.timer = time.AfterFunc(progressDelay, m.flush)
	} else {
		m.timer.Reset(progressDelay)
	}
}

// Checkpoint saves v as JSON.
func (a *Attempt) Checkpoint(v any) error {
	checkpoint, err := encode("checkpoint", v, job.MaxCheckpointBytes)
	if err != nil {
		return err
	}
	if err := a.remember().save(job.Save{Checkpoint: checkpoint}); err != nil {
		return fmt.Errorf("save the checkpoint: %w", err)
	}
	return nil
}

// LastCheckpoint decodes the checkpoint that this attempt or an earlier one saved last, if there is one.
func (a *Attempt) LastCheckpoint(into any) error {
	m := a.remember()
	m.mu.Lock()
	checkpoint := m.checkpoint
	m.mu.Unlock()
	if len(checkpoint) == 0 {
		return nil
	}
	if err := json.Unmarshal(checkpoint, into); err != nil {
		return fmt.Errorf("the checkpoint does not decode into %T: %w", into, err)
	}
	return nil
}

// save adds any progress that is waiting, which waits again if the save fails.
func (m *memory) save(save job.Save) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	if m.closed {
		return ErrOver
	}
	if m.unsent.Swap(false) {
		save.Progress = new(math.Float64frombits(m.fraction.Load()))
	}
	if save.Progress == nil && save.Checkpoint == nil && save.Step == nil {
		return nil
	}
	err := m.keeper.Save(save)
	if err != nil && save.Progress != nil {
		m.flushSoon()
	}
	if err == nil && save.Checkpoint != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.checkpoint = save.Checkpoint
	}
	return err
}

func (m *memory) flush() {
	_ = m.save(job.Save{}) // progress is only for show, and a handler hears of a lost lease by its context
}

// close saves the last progress, and waits for any save that is under way.
func (m *memory) close() {
	m.flush()
	m.saving.Lock()
	defer m.saving.Unlock()
	m.closed = true
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
	}
}
