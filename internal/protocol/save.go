package protocol

import (
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const maxNumber = 1<<53 - 1

// Save keeps something for a job's later attempts. It is answered as a renewal of its lease is.
type Save struct {
	Lease int64
	// Sequence rises with each save under the lease, so that a copy that arrives late undoes nothing.
	Sequence int64
	// Length is how long to renew the lease for, or 0 for as long as before. Only HTTP carries it.
	Length time.Duration
	job.Save
}

// Encode returns the request.
func (s *Save) Encode() []byte {
	var w writer
	w.line("save").int(s.Lease).int(s.Sequence).progress(s.Progress).raw(s.Checkpoint)
	if s.Step != nil {
		w.text(s.Step.Name).wait(s.Step.Sleep).raw(s.Step.Result)
	}
	return w.b
}

// DecodeSave reads and checks a request.
func DecodeSave(message []byte) (Save, error) {
	r := reader{message: message}
	if !r.next() || r.word != "save" {
		r.fail("expected a save line")
	}
	s := Save{Lease: r.within("lease", 1, maxNumber), Sequence: r.within("sequence", 1, maxNumber)}
	s.Progress, s.Checkpoint = r.progress(), r.json("checkpoint", job.MaxCheckpointBytes)
	step := job.StepSpec{Name: r.text(), Sleep: r.wait("sleep"), Result: r.json("result", job.MaxResultBytes)}
	if step.Name != "" || step.Sleep != nil || step.Result != nil {
		if err := job.CheckName(step.Name); err != nil {
			r.fail("step: %w", err)
		}
		s.Step = &step
	}
	for r.next() {
		if r.word == "save" {
			r.fail("expected only one in a request")
		}
	}
	return s, r.err
}

// saved writes the lines that follow the lease of a job whose earlier attempts saved something.
func (w *writer) saved(j *job.Job) {
	if j.Progress != nil || j.Checkpoint != nil {
		w.line("saved").progress(j.Progress).raw(j.Checkpoint)
	}
	for _, step := range j.Steps {
		var left *job.Duration
		if !step.Until.IsZero() {
			left = new(job.Duration(step.Until.Sub(j.StartedAt.Time)))
		}
		w.line("step").text(step.Name).time(step.At).wait(left).raw(step.Result)
	}
}

// saved reads one of those lines.
func (r *reader) saved(j *job.Job) {
	if r.word == "saved" {
		j.Progress, j.Checkpoint = r.progress(), r.optional()
		return
	}
	step := job.Step{Name: r.text(), At: r.time()}
	if left := r.raw(); len(left) > 0 {
		step.Until.Time = j.StartedAt.Add(time.Duration(r.parse(left)) * time.Millisecond)
	}
	step.Result = r.optional()
	j.Steps = append(j.Steps, step)
}

func (w *writer) progress(fraction *float64) *writer {
	if fraction == nil {
		return w.text("")
	}
	return w.text(strconv.FormatFloat(*fraction, 'g', -1, 64))
}

func (r *reader) progress() *float64 {
	field := r.text()
	if field == "" {
		return nil
	}
	fraction, err := strconv.ParseFloat(field, 64)
	if inRange := fraction >= 0 && fraction <= 1; err != nil || !inRange {
		r.fail("progress: expected a number from 0 to 1, got %.40q", field)
	}
	return &fraction
}
