package attempt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// Step returns the JSON that a step recorded, after running and recording it if no attempt has yet.
func Step(ctx context.Context, name string, run func() (any, error)) (json.RawMessage, error) {
	a, step, err := begin(ctx, name, false)
	if err != nil || step.Name != "" {
		return step.Result, err
	}
	m, ran := a.remember(), false
	defer func() {
		if !ran {
			m.free(name) // so that the handler may try it again
		}
	}()
	value, err := run()
	if err != nil {
		return nil, err
	}
	ran = true
	result, err := encode(fmt.Sprintf("the result of step %q", name), value, job.MaxResultBytes)
	if err != nil {
		return nil, &PermanentError{err} // every retry would repeat the step's effect
	}
	return result, m.record(job.StepSpec{Name: name, Result: result})
}

// Sleep returns nil if the sleep of this name is over, and otherwise an error that snoozes the job until then.
func Sleep(ctx context.Context, name string, d time.Duration) error {
	a, step, err := begin(ctx, name, true)
	if err != nil {
		return err
	}
	m := a.remember()
	if step.Name != "" {
		d = step.Until.Sub(a.Job.StartedAt.Time) // both by Redis's clock
	} else if err := m.record(job.StepSpec{Name: name, Sleep: new(job.Duration(d))}); err != nil {
		return err
	}
	if d <= 0 {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asleep = fmt.Errorf("sleep %q: %w", name, &SnoozeError{For: d})
	return m.asleep
}

// begin takes a name for a step or a sleep. It returns what an earlier attempt recorded under it, if any did.
func begin(ctx context.Context, name string, sleep bool) (*Attempt, job.Step, error) {
	a, ok := ctx.Value(scopeKey{}).(*Attempt)
	if !ok {
		return nil, job.Step{}, fmt.Errorf("step %q: expected a handler's context, or one made from it; in a test, use workertest.Run", name)
	}
	if err := job.CheckName(name); err != nil {
		return nil, job.Step{}, misused("the name of step %.140q: %v", name, err)
	}
	m := a.remember()
	m.mu.Lock()
	defer m.mu.Unlock()
	step, recorded := m.recorded[name]
	switch {
	case m.asleep != nil:
		return nil, job.Step{}, m.asleep
	case m.used[name]:
		return nil, job.Step{}, misused("the step name %q is used twice; give each step its own, in a loop by adding the item's id", name)
	case recorded && step.Until.IsZero() == sleep:
		return nil, job.Step{}, misused("the name %q is used for both a step and a sleep; an earlier attempt recorded the other", name)
	case !recorded && ctx.Err() != nil:
		return nil, job.Step{}, context.Cause(ctx)
	}
	m.used[name] = true
	return a, step, nil
}

func misused(format string, args ...any) error {
	return &PermanentError{job.ErrInvalid.Problem("", format, args...)}
}

func (m *memory) record(step job.StepSpec) error {
	err := m.save(job.Save{Step: &step})
	switch {
	case errors.Is(err, job.ErrTooLarge):
		return &PermanentError{err}
	case err != nil:
		return fmt.Errorf("record step %q: %w", step.Name, err)
	}
	return nil
}

func (m *memory) free(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.used, name)
}

// sleeping returns the error of a sleep that has begun, if one has.
func (m *memory) sleeping() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.asleep
}
