package admin

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// reply is an answer that keeps its JSON, for --json to print as the node wrote it.
type reply[T any] struct {
	value T
	raw   json.RawMessage
}

func (r *reply[T]) UnmarshalJSON(data []byte) error {
	r.raw = append(r.raw[:0], data...)
	return json.Unmarshal(data, &r.value)
}

func (r reply[T]) MarshalJSON() ([]byte, error) { return r.raw, nil }

// ask sends a request that is harmless to repeat, with body as JSON unless it is nil.
func ask[T any](ctx context.Context, r *remote, request client.Request, body any) (answer reply[T], err error) {
	if request.Repeat = true; body != nil {
		if request.Body, err = plainjson.Marshal(body); err != nil {
			return answer, err
		}
	}
	err = r.node.Do(ctx, request, &answer)
	return answer, err
}

func post(path string) client.Request { return client.Request{Method: http.MethodPost, Path: path} }

// pathOf escapes dots too, or a proxy might take the names "." and ".." for steps in the path.
func pathOf(collection, name string) (string, error) {
	if err := job.CheckName(name); err != nil {
		return "", output.UsageErrorf("NAME: %w", err)
	}
	return "/v1/" + collection + "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E"), nil
}

// tenantQuery leaves out a tenant that was not given, since a token may be bound to one.
func tenantQuery(tenant *string) url.Values {
	if tenant == nil {
		return url.Values{}
	}
	return url.Values{"tenant": {*tenant}}
}

// show prints an object for --json, and otherwise what fill makes of it.
func (r *remote) show(object any, fill func(*output.Table)) error {
	r.progress.Clear()
	if r.json {
		return r.PrintJSON(object)
	}
	t := output.NewTable(r.Stdout)
	fill(t)
	return t.Flush()
}

// columns say how the items of a list look in a table.
type columns[T any] struct {
	plural string
	titles []string
	cells  func(T) []string
}

// print lists items, and with an error still shows those that came before it.
func (c columns[T]) print(r *remote, items iter.Seq2[T, error]) error {
	t, listed := output.NewTable(r.Stdout), 0
	for item, err := range items {
		if err == nil && r.json {
			err = r.PrintJSON(item)
		} else if err == nil {
			if listed++; listed == 1 {
				t.Add(c.titles...)
			}
			t.Add(c.cells(item)...)
			err = t.Err()
		}
		if err != nil {
			_ = t.Flush() // the first error is the one to tell
			return err
		}
	}
	if listed == 0 && !r.json {
		r.Notef("There are no %s.", c.plural)
	}
	return t.Flush()
}
