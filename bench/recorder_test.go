package bench

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
)

func marshalPayload(t *testing.T, index int, due time.Time) []byte {
	t.Helper()
	raw, err := json.Marshal(newPayload(index, due))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

func TestRecorder_CountsAJobAsLostUntilRedisRecordsIt(t *testing.T) {
	t.Parallel()
	due := time.UnixMilli(1_800_000_000_000)
	rec := newRecorder(200)
	for i := range 200 {
		if _, first := rec.start(marshalPayload(t, i, due), due, due.Add(time.Duration(200-i)*time.Millisecond)); first {
			rec.end()
		}
	}
	var got Result
	rec.fill(&got, 198)
	if want := (Result{Completed: 198, Lost: 2, Lateness: Lateness{Min: 1, P50: 100, P99: 198, Max: 200}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRecorder_CountsOnlyAnUntouchedPayloadAsARun(t *testing.T) {
	t.Parallel()
	now := time.Now()
	sent := string(marshalPayload(t, 1, now))
	for _, raw := range []string{
		"", "null", sent + " ", sent[:len(sent)-1],
		strings.Replace(sent, ":1,", ":2,", 1),
		strings.Replace(sent, ":1,", ":,", 1),
		strings.Replace(sent, ":1,", ":18446744073709551617,", 1),
	} {
		rec := newRecorder(2)
		if _, first := rec.start([]byte(raw), now, now); first || rec.altered.Load() != 1 {
			t.Errorf("%q: got first run %v and %d altered, want false and 1", raw, first, rec.altered.Load())
		}
	}
}
