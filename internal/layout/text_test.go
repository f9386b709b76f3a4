package layout_test

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/layout"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestText_GoAndLuaReadEachOther(t *testing.T) {
	t.Parallel()
	inLua, err := layout.InLua()
	if err != nil {
		t.Fatal(err)
	}
	script := layout.LuaPrelude + "\nlocal t = " + inLua["decodeTenant"] + "(ARGV[1]); t.running = t.running + 1\nreturn " + inLua["encodeTenant"] + "(t)"
	testbed.EachRedis(t, func(t *testing.T, url string) {
		options, _ := redis.ParseURL(url)
		conn := redis.NewClient(options)
		defer conn.Close()
		for _, want := range []layout.Tenant{
			{},
			{Counts: layout.Counts{Waiting: 1<<53 - 1, Expired: -3}, Tat: 12345678901.25, ReservedFor: "a %b", Settings: "\t\t5"},
		} {
			text, err := conn.Eval(t.Context(), script, nil, layout.Encode(&want)).Text()
			if err != nil {
				t.Fatal(err)
			}
			want.Running++
			var got layout.Tenant
			if err := layout.Decode(text, &got); err != nil || got != want {
				t.Errorf("got %+v and %v, want %+v", got, err, want)
			}
		}
	})
}

func TestText_ADamagedNumberIsAnError(t *testing.T) {
	t.Parallel()
	if err := layout.Decode("1\tx", new(layout.Tenant)); err == nil {
		t.Error("got no error")
	}
}
