package admin

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/internal/cli/output"
	"github.com/ninesharp/ninesharp/internal/manifest"
	"github.com/ninesharp/ninesharp/internal/plainjson"
)

// submitFile reads the file twice: to have the node check all of it, and then to submit it.
func (c *submitCommand) submitFile(ctx context.Context, r *remote) error {
	file, err := openInput(*c.File, r.Stdin)
	if err != nil {
		return fmt.Errorf("--file: %w", err)
	}
	defer file.close()
	if err := checkJob(ctx, r, jobBody{jobFlags: c.jobFlags, Kind: "any"}); err != nil { // so that a flag's fault is not blamed on a line
		return err
	}
	key := newKey()
	if c.Key != nil {
		key = *c.Key
	}
	sender := fileSender{r, file.name, "jobs"}
	first, again := twice(file.Reader)
	total := 0
	for _, err := range send[struct{}](ctx, sender, c.jobsIn(first, key), true) {
		if err != nil {
			return fmt.Errorf("%w\nNothing was submitted", err)
		}
		total++
		r.progress.Show("Checking", total, output.UnknownTotal)
	}
	if c.DryRun {
		return r.done(map[string]int{"count": total}, "Would submit %s.", quantity(total, "job"))
	}
	if err := submitAll(ctx, sender, c.jobsIn(again(), key), total); err != nil {
		return fmt.Errorf("%w\nTo go on without making a job twice, run it again with --key %s and the jobs in the same order", err, shellWord(key))
	}
	return nil
}

func submitAll(ctx context.Context, s fileSender, jobs iter.Seq2[manifest.Item, error], total int) error {
	var refused refusals
	done, duplicates := 0, 0
	if s.progress.Clear(); s.json && output.IsTerminal(s.Stdout) {
		s.progress.Disable() // the answers show the progress, and a bar would run into them
	}
	for answer, err := range send[struct{ Duplicate bool }](ctx, s, jobs, false) {
		if err == nil && s.json {
			err = s.PrintJSON(answer.reply)
		}
		if err != nil {
			return fmt.Errorf("%w\nIt stopped after %d of %s", err, done, quantity(total, "job"))
		}
		if done++; answer.refusal != nil {
			refused.add(s.remote, answer.refusal)
		} else if answer.value.Duplicate {
			duplicates++
		}
		s.progress.Show("Submitting", done, total)
	}
	if s.progress.Clear(); !s.json {
		made := quantity(done-duplicates-refused.count, "job")
		if err := s.Printf("Submitted %s%s.", made, when(duplicates > 0, ", and found "+quantity(duplicates, "job")+" there already")); err != nil {
			return err
		}
	}
	if refused.count > 0 {
		return fmt.Errorf("the node refused %s", quantity(refused.count, "job"))
	}
	return nil
}

// jobsIn yields a file's jobs, with the flags filled in and a key for each that has none.
func (c *submitCommand) jobsIn(file io.Reader, key string) iter.Seq2[manifest.Item, error] {
	// A job's own field also overrides the flag that it excludes.
	rivals := map[string]string{"delay": "run_at", "run_at": "delay", "expires_at": "expires_after", "expires_after": "expires_at"}
	flags := c.jobFlags
	flags.Key = nil
	encoded, _ := plainjson.Marshal(flags) // they have been sent once already
	defaults := gjson.ParseBytes(encoded).Map()
	return func(yield func(manifest.Item, error) bool) {
		number := 0
		for item, err := range manifest.Objects(file) {
			if number++; err == nil {
				for name, value := range defaults {
					if rival, has := rivals[name]; !has || !item.Field(rival).Exists() {
						item = item.WithDefault(name, value.Raw)
					}
				}
				item = item.WithDefault("key", jsonString(key+"/"+digits(number)))
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func jsonString(text string) string { return string(plainjson.Quote(text)) }

// twice lets the same bytes be read a second time. Only what is not a file on disk is kept in memory for that.
func twice(source io.Reader) (first io.Reader, again func() io.Reader) {
	if file, ok := source.(*os.File); ok {
		info, statErr := file.Stat()
		if start, err := file.Seek(0, io.SeekCurrent); statErr == nil && err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			again = func() io.Reader { return io.NewSectionReader(file, start, info.Size()-start) }
			return again(), again
		}
	}
	var kept bytes.Buffer
	return io.TeeReader(source, &kept), func() io.Reader { return &kept }
}
