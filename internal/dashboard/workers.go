package dashboard

import (
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

// silentAfter is how long a JetStream worker may be silent before it counts as gone. A job's reasons for waiting use the same.
const silentAfter = 10 * time.Second

type workerRow struct {
	job.WorkerStatus
	Silent bool
}

func readWorkers(req *request) (rows []workerRow, err error) {
	for w, err := range req.api.Workers(req.ctx) {
		if err != nil {
			return nil, err
		}
		usesJetStream := w.Slots != nil
		silent := usesJetStream && req.now.Sub(w.LastSeen.Time) >= silentAfter
		rows = append(rows, workerRow{w, silent})
	}
	return rows, nil
}

type workersView struct {
	*request
	Workers               []workerRow
	Next                  string
	Total, Running, Slots int
}

// loadWorkers pages by position, since the API gives them all and their names may repeat.
func loadWorkers(req *request) (any, error) {
	all, err := readWorkers(req)
	view := workersView{request: req, Total: len(all)}
	for _, w := range all {
		if w.Slots != nil && !w.Silent {
			view.Running += w.Running
			view.Slots += *w.Slots
		}
	}
	from, _ := strconv.Atoi(req.Form.Get("cursor"))
	from = min(max(from, 0), len(all))
	view.Workers = firstN(all[from:], pageSize)
	if from+pageSize < len(all) {
		view.Next = strconv.Itoa(from + pageSize)
	}
	return view, err
}
