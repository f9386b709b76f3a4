package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/client"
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

// rateFlags are the settings that tenants and queues share.
type rateFlags struct {
	Rate   *setting `json:"rate,omitempty" scoped:"" placeholder:"N" help:"How many jobs may start each second, such as 50 or 0.5."`
	Burst  *setting `json:"burst,omitempty" scoped:"" placeholder:"N" help:"How many may start at once after a lull."`
	Paused *setting `json:"paused,omitempty" scoped:"" placeholder:"true|false|default" help:"Start nothing, and still accept jobs."`
}

func pauseFlags(paused bool) rateFlags {
	return rateFlags{Paused: new(setting(strconv.FormatBool(paused)))}
}

const settingsHelp = "Settings that are left out stay as they are. The word default, in place of a value, removes one.\n\n"

// callSettings reads a tenant or a queue, or changes it unless change is nil.
func callSettings[T any](ctx context.Context, s *session, collection, name string, change any) (reply[T], error) {
	path, err := resourcePath(collection, name)
	if err != nil {
		return reply[T]{}, err
	}
	return call[T](ctx, s, getOrPatch(path, change), change)
}

func getOrPatch(path string, change any) client.Request {
	if change == nil {
		return client.Request{Method: http.MethodGet, Path: path}
	}
	return client.Request{Method: http.MethodPatch, Path: path}
}

func formatRate(rate float64) string { return strconv.FormatFloat(rate, 'f', -1, 64) + "/s" }

func formatPaused(paused bool) string {
	if paused {
		return "paused"
	}
	return "active"
}
