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
func readQueues(v *visit, cursor string, limit int) (rows []queueRow, next string, err error) {
	var page client.Page[job.QueueStatus]
	var all []workerRow
	err = together(
		func() (err error) { page, err = v.api.QueuePage(v.ctx, cursor, limit); return err },
		func() (err error) { all, err = readWorkers(v); return err },
	)
	readers := map[string]int{}
	for _, w := range all {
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
	*visit
	Queues []queueRow
	Next   string
}

func queues(v *visit) (any, error) {
	rows, next, err := readQueues(v, v.Form.Get("cursor"), pageSize)
	return queuesView{v, rows, next}, err
}

type queueView struct {
	*visit
	job.QueueStatus
	Fields  []field
	Workers []workerRow
	Readers int // of which Workers may be only the first
}

func oneQueue(v *visit) (any, error) {
	view := queueView{visit: v}
	err := together(
		func() (err error) { view.QueueStatus, err = v.api.Queue(v.ctx, v.Form.Get("name")); return err },
		func() (err error) { view.Workers, err = readWorkers(v); return err },
	)
	view.Workers = slices.DeleteFunc(view.Workers, func(w workerRow) bool { return !slices.Contains(w.Queues, view.Name) })
	view.Readers, view.Workers = len(view.Workers), first(view.Workers, pageSize)
	view.Fields = []field{
		{Name: "rate", Label: "Rate", Help: "Jobs started per second, over all tenants.", Value: optional(view.Rate, number)},
		{Name: "burst", Label: "Burst", Help: "Jobs started at once after a lull.", Value: strconv.Itoa(view.Burst), Otherwise: "1"},
	}
	return view, err
}

func readQueueChange(f *form) job.QueueChange {
	return job.QueueChange{Rate: setting(f, "rate", f.decimal), Burst: setting(f, "burst", f.whole), Paused: setting(f, "paused", f.flag)}
}

func changeQueue(v *visit) (outcome, error) {
	f := &form{visit: v}
	change := readQueueChange(f)
	if f.err != nil {
		return outcome{}, f.err
	}
	q, err := v.api.ChangeQueue(v.ctx, v.Form.Get("name"), change)
	return outcome{link("/ui/queue", "name", q.Name), changed("queue", change.Paused, q.Paused)}, err
}

func changed(what string, pause job.Setting[bool], paused bool) string {
	switch {
	case pause.IsZero():
		return fmt.Sprintf("The %s's settings are saved.", what)
	case paused:
		return fmt.Sprintf("The %s is paused. Running jobs go on, and submits are still accepted.", what)
	}
	return fmt.Sprintf("The %s is resumed.", what)
}
