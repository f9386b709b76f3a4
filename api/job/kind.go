package job

// Kind ties the name of a kind of job to the type of its arguments, so that
// the compiler keeps a producer and a worker in step.
type Kind[A any] struct {
	defaults Spec
}

// Define returns a kind. The options are the defaults of its jobs.
func Define[A any](name string, opts ...Option) Kind[A] {
	return Kind[A]{defaults: Spec{Kind: name}.With(opts...)}
}

// Name returns the name that chooses the kind's handler.
func (k Kind[A]) Name() string { return k.defaults.Kind }

// New returns a job of this kind with args as its payload. The options override the kind's.
// If args cannot be marshalled as JSON, submitting the spec fails and says why.
func (k Kind[A]) New(args A, opts ...Option) Spec {
	spec := k.defaults
	spec.setPayload(args)
	return spec.With(opts...)
}
