package lua_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/lua"
)

func TestMove_AnIllegalOneFailsWithItsFileAndLine(t *testing.T) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		scripts, err := lua.Sources()
		if err != nil {
			t.Fatal(err)
		}
		// As if a script had a bug.
		scripts["job/cancel_job"] = strings.Replace(scripts["job/cancel_job"], "Move.change(job, 'cancelled'", "Move.change(job, 'succeeded'", 1)
		f := storetest.NewOnRedisClock(t, store.Config{URL: url, Scripts: scripts})
		id := f.SubmitOne()
		err = f.Cancel(f.Ctx, id, false)
		storetest.NotEqual(t, "error", err, nil)
		storetest.Contains(t, "error", err.Error(), "cannot go from waiting to succeeded")

		place := regexp.MustCompile(`lua/(lib/move\.lua):(\d+)`).FindStringSubmatch(err.Error())
		storetest.Equal(t, "parts of the place in "+err.Error(), len(place), 3)
		source, err := os.ReadFile(place[1])
		f.Must(err)
		line, _ := strconv.Atoi(place[2])
		storetest.Contains(t, "that line", strings.Split(string(source), "\n")[line-1], "cannot go from")
		f.Audit()
	})
}
