package job_test

import (
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

func ExampleDefine() {
	type ResizeArgs struct {
		Image string `json:"image"`
	}
	resize := job.Define[ResizeArgs]("resize-image", job.MaxAttempts(5))

	spec := resize.New(ResizeArgs{Image: "cat&dog.jpg"}, job.Delay(15*time.Minute), job.Tenant("acme"), job.High)
	body, _ := spec.MarshalJSON()
	fmt.Println(string(body))
	// Output: {"kind":"resize-image","payload":{"image":"cat&dog.jpg"},"tenant":"acme","priority":"high","delay":"900s","max_attempts":5}
}

func TestSpec_OptionsOverrideTheKindWithoutChangingIt(t *testing.T) {
	t.Parallel()
	kind := job.Define[int]("k", job.Delay(time.Second), job.Label("a", "1"))
	at := time.Date(2030, 1, 1, 1, 0, 0, 1, time.FixedZone("", 3600))
	for want, spec := range map[string]job.Spec{
		`{"kind":"k","payload":1,"labels":{"a":"1","b":"2"},"run_at":"2030-01-01T00:00:00.000000001Z"}`: kind.New(1, job.Label("b", "2"), job.At(at)),
		`{"kind":"k","payload":2,"labels":{"a":"1"},"delay":"0s","timeout":"0s"}`:                       kind.New(2, job.Timeout(0), job.Delay(-time.Hour)),
		`{"kind":"k","payload":3,"labels":{"a":"1"},"delay":"1s"}`:                                      kind.New(3),
	} {
		if got, err := spec.MarshalJSON(); string(got) != want || err != nil {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestSpec_MistakesThatJSONWouldHideAreErrors(t *testing.T) {
	t.Parallel()
	kind := job.Define[float64]("k")
	for field, spec := range map[string]job.Spec{
		"payload": kind.New(math.NaN()),
		"tenant":  kind.New(1, job.Tenant("")),
		"key":     kind.New(1, job.Key("\xff")),
		"labels":  kind.New(1, job.Label("a", "\xff")),
		"":        {Kind: "k", Payload: []byte("{")},
	} {
		_, err := spec.MarshalJSON()
		if p, ok := errors.AsType[*job.Problem](err); !ok || p.Field != field || !errors.Is(err, job.ErrInvalid) {
			t.Errorf("%q: got %v", field, err)
		}
	}
}

func TestTime_IsUTCWithMilliseconds(t *testing.T) {
	t.Parallel()
	at := job.Time{Time: time.Date(2030, 1, 1, 1, 0, 0, 45e6, time.FixedZone("", 3600))}
	if got := string(job.Time{}.AppendJSON(at.AppendJSON(nil))); got != `"2030-01-01T00:00:00.045Z"null` {
		t.Errorf("got %s", got)
	}
}
