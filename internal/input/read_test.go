package input_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
)

func TestCompact_NamesThePlaceAndTheMistake(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"{\r\n  \"é\": 1,\r\n}":         "line 3, column 1: remove the trailing comma",
		`{"é":[1,]}`:                    "line 1, column 9: remove the trailing comma",
		`{'a':1}`:                       "column 2: JSON takes double quotes",
		`{“a”:1}`:                       "curly quotes",
		"{\"a\":1 // why\n}":            "no comments",
		`{a:1}`:                         "name needs double quotes",
		`{"a":True}`:                    "true, false and null",
		`{"a":test}`:                    "text needs double quotes",
		`{"a":1 "b":2}`:                 "comma is missing",
		`{"a":"C:\dir"}`:                "backslash",
		"{\"a\":\"x\ny\"}":              `raw '\n'`,
		"{\"a\":\u00a01}":               "invisible character U+00A0",
		"{\"a\":1}\n{\"a\":2}":          "line 2, column 1: more follows",
		`{"a":1`:                        "ends too soon",
		`{"a":tr`:                       "ends too soon",
		"```json\n{}\n```":              "Markdown",
		`{"a":-Infinity}`:               "no NaN or Infinity",
		`kind=a`:                        "not a form",
		`@job.json`:                     "file's name",
		"{\"a\":\"M\xfcller\"}":         "0xFC at line 1, column 8 is not UTF-8",
		"\xff\xfe\"\x00\x00\xd8\"\x00":  "UTF-16",
		"\xff\xfe1\x00\n":               "UTF-16 but breaks off at line 1, column 2",
		"\xff\xfe\x00\x001\x00\x00\x00": "UTF-32",
		"\x1f\x8b\x08":                  "gzip",
		strings.Repeat("[", 20000):      "at most 256 levels",
	} {
		if _, err := input.Compact([]byte(text)); !errors.Is(err, job.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v; want %q", text, err, want)
		}
	}
}

func TestDecode_KeepsAReplacementCharacterThatWasSent(t *testing.T) {
	t.Parallel()
	for _, data := range []string{"a\ufffd", "\xff\xfea\x00\xfd\xff", "\xfe\xff\x00a\xff\xfd"} {
		if got, err := input.Decode([]byte(data)); err != nil || string(got) != "a\ufffd" {
			t.Errorf("%q: got %q, %v; want a and U+FFFD", data, got, err)
		}
	}
}

func TestRead_TellsNullFromMissing(t *testing.T) {
	t.Parallel()
	err := input.Read([]byte(`{"cleared":null,"set":0}`), func(o input.Object) {
		type state struct{ given, null bool }
		for name, want := range map[string]state{"cleared": {null: true}, "set": {given: true}, "missing": {}} {
			v := o.Get(name)
			if got := (state{v.Given(), v.Null()}); got != want {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
		}
	})
	if err != nil {
		t.Error(err)
	}
}

func TestReadQuery_KeepsTextAsItWasEncoded(t *testing.T) {
	t.Parallel()
	var got string
	err := input.ReadQuery("key=%22a%5C+%C3%BC%2Fb", func(o input.Object) { got = o.Get("key").Key() })
	if want := `"a\ ü/b`; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// FuzzRead checks that whatever Read accepts, encoding/json reads the same way.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`{"name":"a\ud83d\ude00\\","items":[{"payload": {"a": [1.10, "\"}"]}}, {"payload":-1e5}]}`,
		`{"labels":{"a":"b","c":1},"n":3.0,"delay":"1h","at":"2030-01-01 09:00Z"}`,
		"\xff\xfe{\x00}\x00", `{"name":"\ud800"}`, `{"a":1,}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var name string
		var payloads [][]byte
		err := input.Read(data, func(o input.Object) {
			name = o.Get("name").Name()
			o.Get("labels").Labels()
			o.Get("n").Int(0, 9)
			o.Get("delay").Duration()
			o.Get("at").Time(nil)
			o.Get("items").Batch(func(o input.Object) { payloads = append(payloads, o.Need("payload").JSON(1<<20)) })
		})
		if err != nil {
			if p, ok := errors.AsType[*job.Problem](err); !ok || len(p.Detail) > 1000 || !utf8.ValidString(p.Error()) {
				t.Fatalf("not a short, readable problem: %q", err)
			}
			return
		}
		text, _ := input.Decode(data)
		var want struct {
			Name  string
			Items []struct{ Payload json.RawMessage }
		}
		if err := json.Unmarshal(text, &want); err != nil && len(bytes.TrimSpace(text)) > 0 {
			t.Fatalf("accepted what encoding/json refuses: %v", err)
		}
		if name != want.Name || len(payloads) != len(want.Items) {
			t.Fatalf("got %q and %q, want %q", name, payloads, want)
		}
		for i, item := range want.Items {
			if compact, _ := input.Compact(item.Payload); !bytes.Equal(payloads[i], compact) {
				t.Fatalf("got the payload %s, want %s", payloads[i], compact)
			}
		}
	})
}
