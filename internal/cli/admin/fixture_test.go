package admin_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cli"
	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/node"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// desk is a node, and an operator who types commands at it.
type desk struct {
	t      *testing.T
	server string
	client *client.Client
	stdin  string
}

func newDesk(t *testing.T, configure ...func(*node.Config)) *desk {
	t.Helper()
	cfg := node.Config{Listen: "127.0.0.1:0", Redis: testbed.AnyRedis(t), NATS: testbed.NATS(t)}
	for _, change := range configure {
		change(&cfg)
	}
	d := &desk{t: t}
	n, err := node.Start(t.Context(), cfg)
	d.must(err)
	t.Cleanup(func() { d.must(n.Close()) })
	d.server = n.URL
	d.client, err = client.New(n.URL)
	d.must(err)
	t.Cleanup(d.client.Close)
	return d
}

func (d *desk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// want runs a command, checks its status and that its streams hold the texts, and returns standard printed.
// Runs of spaces count as one.
func (d *desk) want(status int, line string, texts ...string) string {
	d.t.Helper()
	var stdout, stderr strings.Builder
	got := cli.Run(d.t.Context(), append([]string{"--server", d.server}, words(line)...), &output.Console{Stdin: strings.NewReader(d.stdin), Stdout: &stdout, Stderr: &stderr})
	printed := regexp.MustCompile(` +`).ReplaceAllString(stdout.String()+stderr.String(), " ")
	if got != status {
		d.t.Fatalf("ninesharp %s: got status %d, want %d:\n%.2000s", line, got, status, printed)
	}
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			d.t.Errorf("ninesharp %s: want %q in:\n%.2000s", line, text, printed)
		}
	}
	if at := strings.IndexAny(printed, "\x1b\a\r\x7f\u009b\u202e\u2066"); at >= 0 {
		d.t.Errorf("ninesharp %q sent a control code: %.20q", line, printed[at:])
	}
	return stdout.String()
}

func (d *desk) ok(line string, texts ...string) string {
	d.t.Helper()
	return d.want(output.ExitOK, line, texts...)
}

// objectsOf runs a command with --json.
func objectsOf[T any](d *desk, line string) (objects []T) {
	d.t.Helper()
	for line := range strings.Lines(d.ok(line + " --json")) {
		var object T
		d.must(json.Unmarshal([]byte(line), &object))
		objects = append(objects, object)
	}
	return objects
}

// submit returns the new job's id.
func (d *desk) submit(args string) string {
	d.t.Helper()
	return digits(objectsOf[job.Job](d, "job submit "+args)[0].ID)
}

func (d *desk) job(id string) job.Job {
	d.t.Helper()
	return objectsOf[job.Job](d, "job get "+id)[0]
}

// finish ends a number of due jobs as a worker would: with an error for good, or else with a result.
func (d *desk) finish(count int, failure string) {
	d.t.Helper()
	testbed.Eventually(d.t, "the jobs are leased", func() bool {
		leases, err := d.client.LeaseMany(d.t.Context(), client.LeaseRequest{Worker: "w1"}, count)
		d.must(err)
		for _, lease := range leases {
			report := job.Report{Job: lease.Job.ID, Lease: lease.Number, Outcome: job.OutcomeFailed, Error: failure, Permanent: true}
			if failure == "" {
				report.Outcome, report.Permanent, report.Result = job.OutcomeSucceeded, false, []byte(`{"ok":1.50}`)
			}
			d.must(d.client.Report(d.t.Context(), report))
		}
		count -= len(leases)
		return count == 0
	})
}

func (d *desk) counts() job.Counts {
	d.t.Helper()
	return objectsOf[job.Stats](d, "stats")[0].Jobs
}

// save returns the path of a new file, in quotes.
func (d *desk) save(name, content string) string {
	path := filepath.Join(d.t.TempDir(), name)
	d.must(os.WriteFile(path, []byte(content), 0o600))
	return "'" + path + "'"
}

var shellWords = regexp.MustCompile(`'[^']*'|\S+`)

// words splits a command as a shell would, up to any pipe, redirection or comment.
func words(line string) (args []string) {
	for _, word := range shellWords.FindAllString(line, -1) {
		if word == "|" || word == ">" || word == "#" {
			break
		}
		args = append(args, strings.Trim(word, "'"))
	}
	return args
}

func digits[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }
