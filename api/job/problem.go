package job

import "fmt"

// Code is the stable name of a kind of problem. Test for one with errors.Is.
type Code string //nolint:errname // named for the field of the reply that it fills

// The codes.
const (
	ErrInvalid      Code = "invalid"
	ErrUnauthorized Code = "unauthorized"
	ErrForbidden    Code = "forbidden"
	ErrNotFound     Code = "not_found"
	ErrLeaseLost    Code = "lease_lost"
	ErrWrongState   Code = "wrong_state"
	ErrKeyConflict  Code = "key_conflict"
	ErrTooLarge     Code = "too_large"
	ErrTenantFull   Code = "tenant_full"
	ErrStoreFull    Code = "store_full"
	// ErrUnavailable leaves the outcome unknown: repeat the request with the same key.
	ErrUnavailable Code = "unavailable"
	// ErrInternal is a bug or a failure in the node. Its log has the cause.
	ErrInternal Code = "internal"
)

func (c Code) Error() string { return string(c) }

// Problem is an error from a node, in the form of RFC 9457.
type Problem struct { //nolint:errname // the RFC's word
	Status int    `json:"status"`
	Title  string `json:"title"`
	Code   Code   `json:"code"`
	// Detail says what was expected and what came.
	Detail string `json:"detail"`
	// Field is the path of the value at fault, such as "jobs[3].run_at".
	Field string `json:"field,omitempty"`
	// Cancelled is set if a lease has ended because its job was cancelled.
	Cancelled bool `json:"cancelled,omitempty"`
}

// Problem returns a problem with this code and a formatted detail. Field may be empty.
func (c Code) Problem(field, format string, args ...any) *Problem {
	return &Problem{Code: c, Field: field, Detail: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string {
	if p.Field == "" {
		return p.Detail
	}
	return p.Field + ": " + p.Detail
}

// Unwrap returns the problem's code.
func (p *Problem) Unwrap() error { return p.Code }
