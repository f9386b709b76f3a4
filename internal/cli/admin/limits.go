package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli/output"
)

// setting is a flag for a field of a PATCH. The node reads numbers from text, and null as "back to the default".
type setting string

func (s setting) MarshalJSON() ([]byte, error) {
	switch strings.ToLower(strings.TrimSpace(string(s))) {
	case "default", "none", "null":
		return []byte("null"), nil
	}
	return json.Marshal(string(s))
}

// paceFlags are the settings that tenants and queues share.
type paceFlags struct {
	Rate   *setting `json:"rate,omitempty" scoped:"" placeholder:"N" help:"How many jobs may start each second, such as 50 or 0.5."`
	Burst  *setting `json:"burst,omitempty" scoped:"" placeholder:"N" help:"How many may start at once after a lull."`
	Paused *setting `json:"paused,omitempty" scoped:"" placeholder:"true|false|default" help:"Start nothing, and still accept jobs."`
}

func pauseFlags(paused bool) paceFlags {
	return paceFlags{Paused: new(setting(strconv.FormatBool(paused)))}
}

const clearingHelp = "Settings that are left out stay as they are. The word default, in place of a value, removes one.\n\n"

// askSettings reads a tenant or a queue, or changes it unless change is nil.
func askSettings[T any](ctx context.Context, r *remote, collection, name string, change any) (reply[T], error) {
	path, err := pathOf(collection, name)
	if err != nil {
		return reply[T]{}, err
	}
	return ask[T](ctx, r, readOrChange(path, change), change)
}

func readOrChange(path string, change any) client.Request {
	if change == nil {
		return client.Request{Method: http.MethodGet, Path: path}
	}
	return client.Request{Method: http.MethodPatch, Path: path}
}

func rateText(rate float64) string { return strconv.FormatFloat(rate, 'f', -1, 64) + "/s" }

func describeStates(t *output.Table, counts job.Counts) {
	t.Add("Waiting", digits(counts.Waiting)+when(counts.Waiting > 0, ", of which "+digits(counts.Due)+" due"))
	t.Add("Running", digits(counts.Running))
	t.Add("Succeeded", digits(counts.Succeeded))
	t.Add("Dead", digits(counts.Dead))
	t.Add("Cancelled", digits(counts.Cancelled))
	t.Add("Expired", digits(counts.Expired))
}
