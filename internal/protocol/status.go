package protocol

import (
	"fmt"

	"github.com/ninesharp/ninesharp/api/job"
)

// Every reply starts with a status line: "ok", or "error" with a code and a text.

// EncodeError returns the reply to a request that failed.
func EncodeError(code job.Code, err error) []byte {
	var w writer
	w.line("error").text(string(code)).quoted(err.Error())
	return w.message
}

// status reads a reply's first line, and returns its error. After "ok", the rest of that line is still to be read.
func (r *reader) status() error {
	r.nextLine()
	switch r.keyword {
	case "ok":
		return nil
	case "error":
		code := job.Code(r.text())
		return code.Problem("", "%s", r.quoted())
	default:
		return fmt.Errorf("expected a reply from a node, got %.40q", r.keyword)
	}
}
