package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

func TestForecast_ShowsAComingSpike(t *testing.T) {
	onEachRedis(t, func(t *testing.T, f *fixture) {
		nine := time.Now().UTC().Add(3 * time.Hour).Truncate(time.Hour)
		stamp := func(d time.Duration) string { return nine.Add(d).Format(time.RFC3339) }
		put := func(name, fields, inJob string) {
			f.do("PUT /v1/schedules/"+name, `{"missed":"once",`+fields+`,"job":{"kind":"k"`+inJob+`}}`).expect(201)
		}
		daily := fmt.Sprintf(`"cron":"0 %d * * *"`, nine.Hour())
		for i := range 4 {
			put(fmt.Sprint("sharp", i), daily, "")
			put(fmt.Sprint("spread", i), daily, `,"jitter":"2m"`)
		}
		put("paused", daily+`,"paused":true`, "")
		put("bounded", fmt.Sprintf(`"cron":"@every 30s","starts_at":%q,"ends_at":%q`, stamp(time.Hour), stamp(time.Hour+time.Minute)), "")
		f.do("POST /v1/jobs/batch", batchOf(5, fmt.Sprintf(`{"kind":"k","run_at":%q}`, stamp(0)))).expect(200)

		forecast := f.do("GET /v1/forecast", "").expect(200, "minutes.#.waiting=[5,0,0,0]", "minutes.#.scheduled=[6,2,2,1]")
		if at := gjson.Get(forecast.body, "minutes.0.at").Time(); !at.Equal(nine) {
			t.Errorf("the spike is at %s, want %s", at, nine)
		}
	})
}

func TestForecast_CountsEveryOccasionOfAnInterval(t *testing.T) {
	onEachRedis(t, func(_ *testing.T, f *fixture) {
		f.do("PUT /v1/schedules/s", `{"missed":"once","cron":"@every 5h","job":{"kind":"k"}}`).expect(201)
		f.do("GET /v1/forecast", "").expect(200, "minutes.#.scheduled=[1,1,1,1]")
	})
}
