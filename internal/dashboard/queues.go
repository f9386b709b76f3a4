package dashboard

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
)

type queueRow struct {
	job.QueueStatus
	Workers int
}

// readQueues returns a page of queues, each with the number of workers that read it.
func readQueues(req *request, cursor string, limit int) (rows []queueRow, next string, err error) {
	var page client.Page[job.QueueStatus]
	var workers []workerRow
	err = inParallel(
		func() (err error) { page, err = req.api.QueuePage(req.ctx, cursor, limit); return err },
		func() (err error) { workers, err = readWorkers(req); return err },
	)
	readers := map[string]int{}
	for _, w := range workers {
		for _, queue := range w.Queues {
			if !w.Silent {
				readers[queue]++
			}
		}
	}
	for _, q := range page.Items {
		rows = append(rows, queueRow{q, readers[q.Name]})
	}
	return rows, page.Next, err
}

type queuesView struct {
	*request
	Queues []queueRow
	Next   string
}

func loadQueues(req *request) (any, error) {
	rows, next, err := readQueues(req, req.Form.Get("cursor"), pageSize)
	return queuesView{req, rows, next}, err
}

type queueView struct {
	*request
	job.QueueStatus
	Fields       []settingField
	Workers      []workerRow
	TotalWorkers int // Workers holds at most a page of them
}

func loadQueue(req *request) (any, error) {
	view := queueView{request: req}
	err := inParallel(
		func() (err error) { view.QueueStatus, err = req.api.Queue(req.ctx, req.Form.Get("name")); return err },
		func() (err error) { view.Workers, err = readWorkers(req); return err },
	)
	view.Workers = slices.DeleteFunc(view.Workers, func(w workerRow) bool { return !slices.Contains(w.Queues, view.Name) })
	view.TotalWorkers = len(view.Workers)
	view.Workers = firstN(view.Workers, pageSize)
	view.Fields = []settingField{
		{Name: "rate", Label: "Rate", Help: "Jobs started per second, over all tenants.", Value: formatOptional(view.Rate, formatNumber)},
		{Name: "burst", Label: "Burst", Help: "Jobs started at once after a lull.", Value: strconv.Itoa(view.Burst), Placeholder: "1"},
	}
	return view, err
}

func readQueueChange(f *form) job.QueueChange {
	return job.QueueChange{
		Rate:   setting(f, "rate", f.decimal),
		Burst:  setting(f, "burst", f.integer),
		Paused: setting(f, "paused", f.boolean),
	}
}

func changeQueue(req *request) (actionResult, error) {
	f := &form{request: req}
	change := readQueueChange(f)
	if f.err != nil {
		return actionResult{}, f.err
	}
	q, err := req.api.ChangeQueue(req.ctx, req.Form.Get("name"), change)
	return actionResult{link("/ui/queue", "name", q.Name), changeNotice("queue", change.Paused, q.Paused)}, err
}

// changeNotice says what a change to a queue or a tenant did.
func changeNotice(what string, pause job.Setting[bool], paused bool) string {
	switch {
	case pause.IsZero():
		return fmt.Sprintf("The %s's settings are saved.", what)
	case paused:
		return fmt.Sprintf("The %s is paused. Running jobs go on, and submits are still accepted.", what)
	}
	return fmt.Sprintf("The %s is resumed.", what)
}
