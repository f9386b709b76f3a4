package manifest_test

import (
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/internal/manifest"
)

func TestMistakes_AreNamedWithTheirLine(t *testing.T) {
	t.Parallel()
	const start = "schedules:\n  - name: a\n    job:\n"
	for text, want := range map[string]string{
		start + "      payload: \u00a0{a}\n":                "line 4: there is a no-break",
		start + "      payload:\n        count:\u00a03\n":   "line 5: there is a no-break",
		start + "      payload: {a:\u00a01}\n":              "line 4: there is a no-break",
		start + "      kind: report\u00a0\n":                "line 4: there is a no-break",
		"schedules:\n\u00a0\u00a0- name: a\n":               "line 2: there is a no-break",
		start + "      kind: report // nightly\n":           "line 4: a comment in YAML",
		"// nightly jobs\nschedules: []\n":                  "line 1: a comment in YAML",
		"```yaml\nschedules: []\n```\n":                     "line 1: remove the line with the backticks",
		"# m h dom mon dow\n*/5 * * * * /bin/sync\n":        "line 2: this looks like a crontab",
		"MAILTO=root\n0 4 * * * /bin/backup\n@daily /bin/x": "line 2: this looks like a crontab",
	} {
		_, err := manifest.Document("schedules.yaml", strings.NewReader(text), "schedules")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestMistakes_ACommentInJSONIsNotTakenForYAML(t *testing.T) {
	t.Parallel()
	_, err := manifest.Document("schedules.json", strings.NewReader("// nightly\n[]"), "schedules")
	if err == nil || !strings.Contains(err.Error(), "JSON has no comments") {
		t.Errorf("got %v", err)
	}
}

func TestMistakes_AreNotSeenInHonestText(t *testing.T) {
	t.Parallel()
	const text = "- job: {payload: [Bonjour\u00a0!, \"a // b\u00a0\", https://example.com/a, //cdn.example.com/a]}\n"
	const want = `{"job":{"payload":["Bonjour` + "\u00a0" + `!","a // b` + "\u00a0" + `","https://example.com/a","//cdn.example.com/a"]}}`
	items, err := manifest.Document("schedules.yaml", strings.NewReader(text), "schedules")
	if err != nil || string(items[0].JSON) != want {
		t.Errorf("got %v and %v, want %s", items, err, want)
	}
}
