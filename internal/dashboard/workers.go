package dashboard

import (
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// silence is how long a JetStream worker may go unheard before it is taken for gone, as in a job's reasons.
const silence = 10 * time.Second

type workerRow struct {
	job.WorkerStatus
	Silent bool
}

func readWorkers(v *visit) (rows []workerRow, err error) {
	for w, err := range v.api.Workers(v.ctx) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, workerRow{w, w.Slots != nil && v.now.Sub(w.LastSeen.Time) >= silence})
	}
	return rows, nil
}

type workersView struct {
	*visit
	Workers               []workerRow
	Next                  string
	Total, Running, Slots int
}

// workers pages by position, since the API gives them all and their names may repeat.
func workers(v *visit) (any, error) {
	all, err := readWorkers(v)
	view := workersView{visit: v, Total: len(all)}
	for _, w := range all {
		if w.Slots != nil && !w.Silent {
			view.Running, view.Slots = view.Running+w.Running, view.Slots+*w.Slots
		}
	}
	from, _ := strconv.Atoi(v.Form.Get("cursor"))
	from = min(max(from, 0), len(all))
	if view.Workers = first(all[from:], pageSize); from+pageSize < len(all) {
		view.Next = strconv.Itoa(from + pageSize)
	}
	return view, err
}
