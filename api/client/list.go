package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// list yields the items of /v1/<name>, a page at a time. An error is the last thing that it yields.
func list[T any](ctx context.Context, c *Client, name string, filter url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		query := url.Values{}
		maps.Copy(query, filter)
		for {
			items, next, err := fetchPage[T](ctx, c, name, query)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			query.Set("cursor", next)
		}
	}
}

func fetchPage[T any](ctx context.Context, c *Client, name string, query url.Values) (items []T, next string, err error) {
	page, err := fetch[map[string]json.RawMessage](ctx, c, call{method: http.MethodGet, path: "/v1/" + name + "?" + query.Encode()})
	if err != nil {
		return nil, "", err
	}
	if err = json.Unmarshal(page[name], &items); err == nil && page["next"] != nil {
		err = json.Unmarshal(page["next"], &next)
	}
	if err != nil {
		return nil, "", fmt.Errorf("the reply is not a list of %s: %w", name, err)
	}
	return items, next, nil
}

// namedPath escapes dots too, or a proxy might take the names "." and ".." for steps in the path.
func namedPath(collection, name string) string {
	return "/v1/" + collection + "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}
