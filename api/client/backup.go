package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// ExportPage is one page of an export of everything that a deployment stores. docs/backup.md describes its JSON.
type ExportPage struct {
	// Header is the same in every page of an export.
	Header  json.RawMessage   `json:"header"`
	Records []json.RawMessage `json:"records"`
	// Next is the cursor of the next page, or empty after the last. A page before that may have no records.
	Next string `json:"next"`
}

// Export returns the page at a cursor, or with an empty one begins an export. It needs an admin's token.
func (c *Client) Export(ctx context.Context, cursor string) (ExportPage, error) {
	path := "/v1/export"
	if cursor != "" {
		path += "?cursor=" + url.QueryEscape(cursor)
	}
	return fetch[ExportPage](ctx, c, call{method: http.MethodGet, path: path})
}

// ImportBatch is up to job.MaxBatch consecutive records of an export.
type ImportBatch struct {
	Header  json.RawMessage   `json:"header"`
	Records []json.RawMessage `json:"records"`
	// End must be set on the last batch. Some serial jobs wait for it.
	End bool `json:"end,omitempty"`
	// Again also restores records that this same batch imported before and that have since been removed.
	Again bool `json:"again,omitempty"`
	// Check validates the records and stores nothing.
	Check bool `json:"check,omitempty"`
}

// ImportResult says what became of a batch's records.
type ImportResult struct {
	Imported int `json:"imported"`
	// Present counts those that were there already, and Earlier those that this same batch has imported before.
	Present   int              `json:"present"`
	Earlier   int              `json:"earlier"`
	Conflicts []ImportConflict `json:"conflicts"`
}

// ImportConflict is a record that was left out, because something else is in its place.
type ImportConflict struct {
	Index  int    `json:"index"`
	Detail string `json:"detail"`
}

// Import stores records, and overwrites nothing. If one is invalid, it stores none. It needs an admin's token.
func (c *Client) Import(ctx context.Context, batch ImportBatch) (ImportResult, error) {
	if batch.Records == nil {
		batch.Records = []json.RawMessage{}
	}
	body, err := encode(batch)
	if err != nil {
		return ImportResult{}, err
	}
	return fetch[ImportResult](ctx, c, call{method: http.MethodPost, path: "/v1/import", body: body})
}
