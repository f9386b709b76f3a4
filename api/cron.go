package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cron"
	"github.com/ninesharp/ninesharp/internal/input"
)

const (
	defaultPreview = 5
	lastYear       = 9999 // that RFC 3339 can write
)

func previewCron(c echo.Context) error {
	var rule *cron.Rule
	var count int
	after := time.Now()
	err := readRequest(c, noFields, func(o input.Object) {
		var zone *time.Location
		rule, zone = readRule(o)
		if v := o.Get("after"); v.Given() {
			after = v.Time(zone)
		}
		count = cmp.Or(int(o.Get("count").Int(1, job.MaxBatch)), defaultPreview)
	})
	if err != nil {
		return err
	}
	if err := cron.CheckNew(rule.Normal()); err != nil {
		return err
	}
	anchor := after.Truncate(time.Millisecond)
	next := make([]job.Time, 0, count)
	at, ok := rule.Next(anchor, anchor)
	for ok && at.Year() <= lastYear && len(next) < count {
		next = append(next, job.Time{Time: at})
		at, ok = rule.Next(at, anchor)
	}
	return writeJSON(c, http.StatusOK, struct {
		Next    []job.Time `json:"next"`
		Zone    string     `json:"zone"`
		Remarks []string   `json:"remarks,omitempty"`
	}{next, rule.Normal().Zone, cron.Remarks(rule.Normal())})
}
