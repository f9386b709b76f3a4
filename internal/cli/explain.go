package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/api/job"
)

// absentError is the failure of a command's first connection, so nothing was sent.
type absentError struct {
	address string
	cause   error
}

func (e absentError) Error() string {
	cause := e.cause
	if op, ok := errors.AsType[*net.OpError](cause); ok {
		cause = op.Err
	}
	return fmt.Sprintf("no node answers at %s (%v)\nIs ninesharp serve running, and is --server right?", e.address, cause)
}

// explain says what to do about an error, in terms of flags rather than of HTTP.
func (f *remoteFlags) explain(ctx context.Context, command *kong.Context, err error) error {
	if absent, ok := errors.AsType[absentError](context.Cause(ctx)); ok {
		return absent
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the node's certificate is not trusted: %w\nGive its authority with --ca, and in --server a name that it is for", untrusted.Err)
	}
	p, refused := errors.AsType[*job.Problem](err)
	_, broken := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return errors.New(strings.Replace(err.Error(), context.Canceled.Error(), "interrupted", 1))
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("--server: this node does not use TLS; write http://")
	case errors.Is(err, job.ErrUnauthorized) && strings.TrimSpace(f.Token) == "":
		return errors.New("this node needs a token; give it with --token, or in NINESHARP_TOKEN")
	case errors.Is(err, job.ErrUnauthorized):
		return fmt.Errorf("--token: %w", p)
	case refused && p.Code == "":
		return fmt.Errorf("%w; check --server, and whether it should start with https://", err)
	case broken:
		return fmt.Errorf("%w\nThe node went away, and the last request may have taken effect", err)
	case refused:
		return blameFlag(command, err, p)
	}
	return err
}

// blameFlag names the flag or argument that filled the field at fault: the one with its name, or its json tag.
func blameFlag(command *kong.Context, err error, p *job.Problem) error {
	field := strings.TrimPrefix(p.Field, "job.")
	if strings.HasPrefix(field, "labels.") {
		field = "labels"
	}
	name := strings.NewReplacer(".", "-", "_", "-").Replace(field)
	for _, value := range command.Selected().Values() {
		if tagged, _, _ := strings.Cut(value.Tag.Get("json"), ","); field == "" || value.Name != name && tagged != field {
			continue
		}
		label := strings.ToUpper(value.Name)
		if value.Flag != nil {
			label = "--" + value.Name
		}
		err = errors.New(strings.Replace(err.Error(), p.Field+": ", label+": ", 1))
		if p.Code == job.ErrInvalid {
			return misuseError{err}
		}
		break
	}
	return err
}
