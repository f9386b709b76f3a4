package attempt

import (
	"context"

	"github.com/ninesharp/ninesharp/api/job"
)

// scope is a handler's context, by which a step finds its attempt. As a field of the
// attempt it costs a job nothing, which context.WithValue would.
type scope struct {
	context.Context
	attempt *Attempt
}

type scopeKey struct{}

func (s *scope) Value(key any) any {
	if key == (scopeKey{}) {
		return s.attempt
	}
	return s.Context.Value(key)
}

// Link ties a worker.Job, which embeds it, to its attempt. It has no exported method,
// so package workertest can make a Job and users see nothing of it.
type Link struct{ attempt *Attempt }

func (l *Link) link() *Link { return l }

// Linked is a struct that embeds a Link.
type Linked interface{ link() *Link }

// Bind ties a job to its attempt.
func Bind(j Linked, a *Attempt) { j.link().attempt = a }

// Of returns a link's attempt. A job made by hand, in a test, gets one that saves nowhere.
func Of(l *Link, j *job.Job) *Attempt {
	if l.attempt == nil {
		l.attempt = &Attempt{Job: j, Keeper: nowhere{}}
	}
	return l.attempt
}

type nowhere struct{}

func (nowhere) Save(job.Save) error { return nil }
