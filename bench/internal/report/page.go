// Package report renders a benchmark's result as one HTML page that needs no script and no other file.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
)

//go:embed page.tmpl
var pageTemplate string

// Page is what a report shows.
type Page struct {
	Scenario  string
	Redis     string
	RealRedis bool
	// Broken describes each promise that the run broke.
	Broken []string
	Plots  []Plot
	// Result is shown in tables, with every field that its JSON has.
	Result any
	// SettingKeys are the JSON keys that are shown as settings. The other keys are figures.
	SettingKeys []string
}

// Write renders the page.
func (p Page) Write(w io.Writer) error {
	page, err := template.New("report").Parse(pageTemplate)
	if err != nil {
		return fmt.Errorf("parse the report's template: %w", err)
	}
	t, err := tabulate(p.Result, p.SettingKeys)
	if err != nil {
		return fmt.Errorf("list the report's figures: %w", err)
	}
	return page.Execute(w, struct {
		Page
		tables
	}{p, t})
}
