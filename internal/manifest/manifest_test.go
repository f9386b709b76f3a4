package manifest

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/ninesharp/ninesharp/internal/input"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// asSaved returns a text in each of the ways that editors and shells save it.
func asSaved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"plain": text, "no final newline": strings.TrimSpace(text), "mark and CRLF": "\ufeff" + crlf,
		"PowerShell": inUTF16("\ufeff"+crlf, binary.LittleEndian), "big-endian": inUTF16("\ufeff"+text, binary.BigEndian),
		"UTF-16 with no mark": inUTF16(text, binary.LittleEndian),
	}
}

// withLines gives items as "line: compact JSON".
func withLines(t *testing.T, items []Item) (lines []string) {
	t.Helper()
	for _, item := range items {
		compact, err := input.Compact(item.JSON)
		if err != nil {
			t.Fatalf("%s: %v", item.JSON, err)
		}
		lines = append(lines, fmt.Sprintf("%d: %s", item.Line, compact))
	}
	return lines
}

func objects(text string) (items []Item, err error) {
	for item, err := range Objects(iotest.HalfReader(strings.NewReader(text))) {
		if err != nil {
			return items, err
		}
		items = append(items, item)
	}
	return items, nil
}

func TestObjects_AreTheSameHoweverTheFileWasSaved(t *testing.T) {
	t.Parallel()
	const first, second = `{"p":{"z":1.10,"a":"}\"\\"}}`, `{"p":["Müller 😀",12345678901234567890]}`
	long := `{"p":"` + strings.Repeat("a😀", 40_000) + `"}` // some pair of surrogates straddles a buffer's end
	for text, want := range map[string][]string{
		first + "\n\n  \n" + second + "\n":                                {"1: " + first, "4: " + second},
		"[\n  " + first + ",\n  " + second + "\n]\n":                      {"2: " + first, "3: " + second},
		"{\n \"a\": [\n{}]\n}\n\ufeff" + second + "\n":                    {`1: {"a":[{}]}`, "5: " + second},
		"[" + first + "]\n[]\n[" + long + "," + long + "," + long + "]\n": {"1: " + first, "3: " + long, "3: " + long, "3: " + long},
		"\n": nil,
	} {
		for how, saved := range asSaved(text) {
			items, err := objects(saved)
			if diff := cmp.Diff(want, withLines(t, items)); err != nil || diff != "" {
				t.Errorf("%.30q, %s: %v\n%.500s", text, how, err, diff)
			}
		}
	}
}

func TestObjects_ErrorsGiveTheLine(t *testing.T) {
	t.Parallel()
	const good = `{"kind":"a"}` + "\n"
	for text, want := range map[string]string{
		good + `{"kind":"a"` + "\n" + good + good:             "line 2, column 12: it ends too soon",
		good + `{"kind":"a}` + "\n" + good:                    "line 2, column 12: it ends too soon",
		good + good + `  {"kind":'a'}`:                        "line 3, column 11: JSON takes double quotes",
		good + "{\"kind\":\"M\xfcller\"}":                     "0xFC at line 2, column 11 is not UTF-8",
		good + "# later\n":                                    "line 2: JSON has no comments",
		good + "kind,payload\n":                               "line 2: expected a JSON object",
		`{"kind":"a"},` + "\n" + good:                         "line 1: remove the comma",
		"[\n" + good + good + "]":                             "line 3: a comma is missing",
		"[\n" + good + ",\n]":                                 "line 4: remove the trailing comma",
		"[\n" + good:                                          "line 3: the file ends before the ]",
		"[\n{\n\"a\":1,\n}]":                                  "line 4, column 1: remove the trailing comma",
		"\xff\xfe\x00\x00[\x00\x00\x00":                       "UTF-32",
		"\x1f\x8b\x08\x00":                                    "gzip",
		inUTF16(good+good, binary.LittleEndian) + "{":         "line 3: the text starts as UTF-16 but breaks off",
		good + `{"a":"` + strings.Repeat("x", maxItemBytes+1): "line 2: this object is larger than 8 MiB",
	} {
		if _, err := objects(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestDocument_YAMLKeepsWhatWasWritten(t *testing.T) {
	t.Parallel()
	const text = `# Billing's schedules.
defaults: &defaults
  missed: once
  zone: UTC
schedules:
  - name: 2024 # a year
    <<: *defaults
    zone: Europe/Berlin
    paused: no
    job:
      labels: {version: 1.10, zip: 01234}
      payload: &p {z: 123456789012345678901234567890, a: 1.10, country: no, day: 2030-01-31, at: 12:30, 7: True, nil: ~, text: "1", tagged: !!str 2, html: <a>&}
---
schedules:
  - job:
      payload:
        - *p
        - |
          two
          lines
`
	const payload = `{"z":123456789012345678901234567890,"a":1.10,"country":"no","day":"2030-01-31","at":"12:30","7":true,"nil":null,"text":"1","tagged":"2","html":"<a>&"}`
	want := []string{
		`6: {"name":"2024","missed":"once","zone":"Europe/Berlin","paused":false,"job":{"labels":{"version":"1.10","zip":"01234"},"payload":` + payload + `}}`,
		`15: {"job":{"payload":[` + payload + `,"two\nlines\n"]}}`,
	}
	for how, saved := range asSaved(text + "# the end\n") {
		items, err := Document("-", strings.NewReader(saved), "schedules")
		if diff := cmp.Diff(want, withLines(t, items)); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", how, err, diff)
		}
		for field, line := range map[string]int{"zone": 8, "missed": 3, "job.labels.zip": 11, "job.kind": 10, "cron": 6} {
			if got := items[0].LineOf(field); got != line {
				t.Errorf("%s: %s is on line %d, want %d", how, field, got, line)
			}
		}
	}
}

func TestDocument_JSONKeepsItsBytesAndLines(t *testing.T) {
	t.Parallel()
	const list = "[\n\t{\"name\":\"a\"},\n\t{\"name\":null,\n\"job\":{\n\"payload\":\"\\u00e9\\/\"}}\n]"
	for _, text := range []string{"\n  " + list, "\n  {\"schedules\": " + list + "}"} {
		items, err := Document("-", strings.NewReader(text), "schedules")
		if err != nil {
			t.Fatal(err)
		}
		items[0] = items[0].WithDefault("name", `"b"`).WithDefault("owner", `"o"`)
		items[1] = items[1].WithDefault("name", `"b"`)
		want := []string{`3: {"owner":"o","name":"a"}`, `4: {"name":"b","job":{"payload":"\u00e9\/"}}`}
		if diff := cmp.Diff(want, withLines(t, items)); diff != "" {
			t.Errorf("items (-want +got):\n%s", diff)
		}
		if got := items[1].LineOf("job.payload"); got != 6 {
			t.Errorf("the payload is on line %d, want 6", got)
		}
	}
}

func TestDocument_ErrorsGiveTheLine(t *testing.T) {
	t.Parallel()
	const start = "schedules:\n  - name: a\n    missed: once\n"
	aliasBomb, mergeBomb := "l0: &l0 [ha]\n", "l0: &l0 {a: b}\n"
	for i := 1; i <= 12; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*l%d,", i-1), 9)
		aliasBomb += fmt.Sprintf("l%[1]d: &l%[1]d [%s]\n", i, aliases)
		mergeBomb += fmt.Sprintf("l%[1]d: &l%[1]d {<<: [%s]}\n", i, aliases)
	}
	for text, want := range map[string]string{
		start + "    cron: */5 * * * *\n    zone: UTC\n":      "line 4: invalid YAML: put the rule in quotes",
		start + "    cron: @daily\n":                          "line 4: invalid YAML: put the rule in quotes",
		start + "\tzone: UTC\n    cron: x\n":                  "line 4: invalid YAML: indent with spaces",
		start + "    a: b\n   zone: UTC\n    cron: x\n":       "line 5: invalid YAML",
		start + "    <<: *missing\n    cron: x\n":             "line 4: invalid YAML: unknown anchor 'missing'",
		start + "    zone: \"UTC\n    cron: x\n":              "line 4: invalid YAML: found unexpected end of stream",
		start + "    job: {kind: a\n    cron: x\n":            "line 4: invalid YAML: did not find expected ',' or '}'",
		start + "    zone UTC\n    cron: x\n":                 "line 4: invalid YAML: could not find expected ':'",
		start + "    zone: \x01\n    cron: x\n":               "line 4: invalid YAML: control characters",
		start + "    name: b\n":                               `line 4: "name" is given more than once`,
		start + "    job:\n      payload: {zip: 01234}\n":     "line 5: 01234 is ambiguous",
		start + "    job:\n      payload: {zip: 09876}\n":     "line 5: 09876 is ambiguous",
		start + "    job:\n      payload: [.inf]\n":           "line 5: .inf is ambiguous",
		start + "    zone: !env ZONE\n":                       "line 4: the tag !env",
		start + "    zone: {{ zone }}\n":                      "line 4: expected a name before the colon",
		start + "  - nightly\n":                               "line 4: expected an item",
		start + "  -\n":                                       "line 4: expected an item",
		start + "owner: billing\n":                            `line 4: unknown key "owner"`,
		start + "  - &self {job: *self}\n":                    "nests too deep",
		start + "  - &self {<<: *self}\n":                     "nests too deep",
		aliasBomb + "schedules: [{job: {payload: *l12}}]":     "grows too large",
		mergeBomb + "schedules: [*l12]":                       "grows too large",
		"":                                                    "expected a list",
		"# nothing yet\nschedules:\n":                         "line 2: expected a list",
		"{}":                                                  "line 1: expected a list",
		"{\n\"schedule\": []}":                                `line 2: unknown key "schedule"`,
		"{\"schedules\": [\n{\"job\": {\"payload\": None}}]}": "line 2, column 21",
	} {
		if _, err := Document("-", strings.NewReader(text), "schedules"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.90q: got %v, want %q", text, err, want)
		}
	}
}
