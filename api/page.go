package api

import (
	"cmp"
	"encoding/base64"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
)

const defaultPageSize = 100

// page is a part of a list that is in the order of some text.
type page struct {
	after string
	limit int
}

func (p *page) read(o input.Object) {
	p.limit = int(o.Get("limit").Int(1, job.MaxBatch))
	p.after = readCursor(o)
}

func readCursor(o input.Object) string {
	cursor := o.Get("cursor")
	after, err := base64.RawURLEncoding.DecodeString(cursor.Text())
	if err != nil {
		cursor.Refuse("expected the next of an earlier page")
	}
	return string(after)
}

func (p *page) size() int { return cmp.Or(p.limit, defaultPageSize) }

// pageOf returns the body of a page, given one item more than it holds if there are more.
func pageOf[T any](p page, name string, items []T, place func(T) string) map[string]any {
	if size := p.size(); len(items) > size {
		return pageBefore(place(items[size-1]), name, items[:size])
	}
	return pageBefore("", name, items)
}

// pageBefore returns the body of a page, given where the next one starts, or "" if it is the last.
func pageBefore[T any](next, name string, items []T) map[string]any {
	if items == nil {
		items = []T{}
	}
	return map[string]any{name: items, "next": cursorOrNull(next)}
}

func cursorOrNull(next string) any {
	if next == "" {
		return nil
	}
	return base64.RawURLEncoding.EncodeToString([]byte(next))
}
