package admin

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/flags"
	"github.com/ninesharp/ninesharp/internal/cli/output"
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

// blameFlag names the flag or argument that filled the field at fault: the one with its name, or with it in the tag "field".
func blameFlag(command *kong.Context, err error, p *job.Problem) error {
	text := fieldInDetail.ReplaceAllStringFunc(err.Error(), func(quoted string) string {
		name, value, _ := strings.Cut(strings.ReplaceAll(quoted, `"`, ""), ":")
		if flags.Find(command.Selected(), "--"+name) == nil {
			return quoted
		}
		return "--" + name + when(value != "" && value != "true", " "+strings.TrimSpace(value))
	})
	field := strings.TrimPrefix(p.Field, "job.")
	if strings.HasPrefix(field, "labels.") {
		field = "labels"
	}
	for _, value := range command.Selected().Values() {
		if field == "" || cmp.Or(value.Tag.Get("field"), strings.ReplaceAll(value.Name, "-", "_")) != strings.ReplaceAll(field, "backoff.", "backoff_") {
			continue
		}
		label := cmp.Or(when(value.Flag != nil, "--"+value.Name), strings.ToUpper(value.Name))
		if text = strings.Replace(text, p.Field+": ", label+": ", 1); p.Code == job.ErrInvalid {
			return output.AsUsageError(errors.New(text))
		}
		break
	}
	return errors.New(text)
}

// fieldInDetail finds where a node's advice spells JSON, as in: give "force":true.
var fieldInDetail = regexp.MustCompile(`"[a-z]+":(true|"[a-z]+")|"zone"`)
