package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

// Page is a part of a list. It may be short, or empty, while Next is set.
type Page[T any] struct {
	Items []T
	// Next is the cursor of the page after, or empty if this is the last.
	Next string
}

// Jobs lists the jobs that match a filter, newest first.
func (c *Client) Jobs(ctx context.Context, filter job.Filter) iter.Seq2[job.Job, error] {
	return list[job.Job](ctx, c, "jobs", jobQuery(filter))
}

// JobPage returns one page of Jobs. Here and in the other pages, the first has no cursor, and a limit of 0 means 100.
func (c *Client) JobPage(ctx context.Context, filter job.Filter, cursor string, limit int) (Page[job.Job], error) {
	return fetchPage[job.Job](ctx, c, "jobs", jobQuery(filter), cursor, limit)
}

// SchedulePage returns one page of Schedules.
func (c *Client) SchedulePage(ctx context.Context, filter ScheduleFilter, cursor string, limit int) (Page[job.Schedule], error) {
	return fetchPage[job.Schedule](ctx, c, "schedules", filter.query(), cursor, limit)
}

// TenantPage returns one page of Tenants.
func (c *Client) TenantPage(ctx context.Context, cursor string, limit int) (Page[job.TenantStatus], error) {
	return fetchPage[job.TenantStatus](ctx, c, "tenants", nil, cursor, limit)
}

func jobQuery(filter job.Filter) url.Values {
	query := url.Values{}
	for name, value := range filter.Terms() {
		query.Set(name, value)
	}
	return query
}

// list yields the items of /v1/<name>, a page at a time. An error is the last thing that it yields.
func list[T any](ctx context.Context, c *Client, name string, filter url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := ""; ; {
			page, err := fetchPage[T](ctx, c, name, filter, cursor, 0)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if cursor = page.Next; cursor == "" {
				return
			}
		}
	}
}

func fetchPage[T any](ctx context.Context, c *Client, name string, filter url.Values, cursor string, limit int) (page Page[T], err error) {
	query := url.Values{}
	maps.Copy(query, filter)
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	if limit != 0 {
		query.Set("limit", strconv.Itoa(limit))
	}
	body, err := fetch[map[string]json.RawMessage](ctx, c, call{method: http.MethodGet, path: "/v1/" + name + "?" + query.Encode()})
	if err != nil {
		return page, err
	}
	if err = json.Unmarshal(body[name], &page.Items); err == nil && body["next"] != nil {
		err = json.Unmarshal(body["next"], &page.Next)
	}
	if err != nil {
		return Page[T]{}, fmt.Errorf("the reply is not a list of %s: %w", name, err)
	}
	return page, nil
}

// namedPath escapes dots too, or a proxy might take the names "." and ".." for steps in the path.
func namedPath(collection, name string) string {
	return "/v1/" + collection + "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}
