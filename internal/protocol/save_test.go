package protocol

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestSave_IsEncodedAsDocumented(t *testing.T) {
	t.Parallel()
	for text, save := range map[string]job.Save{
		"save\t31\t2\t0.25\t":                 {Progress: new(0.25)},
		"save\t31\t2\t0\t{\"at\":\"<\"}":      {Progress: new(0.0), Checkpoint: []byte(`{"at":"<"}`)},
		"save\t31\t2\t\t\tcharge \"1\"\t\t17": {Step: &job.StepSpec{Name: `charge "1"`, Result: []byte("17")}},
		"save\t31\t2\t\t\twait\t0\t":          {Step: &job.StepSpec{Name: "wait", Sleep: new(job.Duration(0))}},
	} {
		want := Save{Lease: 31, Sequence: 2, Save: save}
		got, err := DecodeSave([]byte(text + "\r\nnews\tfrom a later release\n"))
		if diff := cmp.Diff(want, got) + cmp.Diff(text, string(want.Encode())); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
}

func TestSave_ABadOneIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":                         "expected a save line",
		"save\t-1\t1":              "lease: expected",
		"save\t1":                  "sequence: expected",
		"save\t1\t1\t50":           "from 0 to 1",
		"save\t1\t1\tNaN":          "from 0 to 1",
		"save\t1\t1\t\t{":          "checkpoint to be JSON",
		"save\t1\t1\t\t\t\t\t17":   "step: expected 1 to 128",
		"save\t1\t1\t\t\twait\t-5": "sleep: expected",
		"save\t1\t1\nsave\t2\t1":   "only one",
		"save\t1\t1\t\t" + strings.Repeat("1", job.MaxCheckpointBytes+1): "at most 65536 bytes",
	} {
		if _, err := DecodeSave([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestSynced_ALeaseComesWithAllThatItsJobSavedOrNotAtAll(t *testing.T) {
	t.Parallel()
	const text = "ok\t0\nlease\t31\t30000\t0\t22\tk\t{}\tt\tq\tlow\t\t1\t0\t0\t0\t0\t\t\t\t5000\t\t" + `{"unique":{"key":"u"},"serial":"s"}` +
		"\nsaved\t0.5\t{\"at\":\"<\"}\nstep\tcharge\t1000\t\t1.10\nstep\tover\t2000\t-2000\t\nstep\tends now\t2000\t0\t\nstep\twait\t3000\t60000\t"
	at := func(ms int64) job.Time { return job.Time{Time: time.UnixMilli(ms)} }
	lease := Lease{Number: 31, ExpiresIn: 30 * time.Second, Job: job.Job{
		ID: 22, State: job.Running, Kind: "k", Payload: []byte("{}"), Tenant: "t", Queue: "q", Priority: job.Low, Attempts: 1, StartedAt: at(5000),
		Unique: &job.Uniqueness{Key: "u"}, Serial: "s", Progress: new(0.5), Checkpoint: []byte(`{"at":"<"}`),
		Steps: []job.Step{
			{Name: "charge", At: at(1000), Result: []byte("1.10")}, {Name: "over", At: at(2000), Until: at(3000)},
			{Name: "ends now", At: at(2000), Until: at(5000)}, {Name: "wait", At: at(3000), Until: at(65000)},
		},
	}}
	short := NewSyncedWriter(0, nil, 1, len(text)-1)
	if short.Add(&lease) || string(short.Bytes()) != "ok\t0" {
		t.Errorf("a reply one byte too short holds %q", short.Bytes())
	}
	w := NewSyncedWriter(0, nil, 1, len(text))
	w.Add(&lease)
	got, err := DecodeSynced([]byte(text))
	want := Synced{Leases: []Lease{lease}}
	if diff := cmp.Diff(text, string(w.Bytes())) + cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
