package runner

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/worker"
)

// lookEvery is how often a running command's files are read.
const lookEvery = 250 * time.Millisecond

// files is a directory of one attempt's own, through which its command saves a checkpoint and reports progress.
type files struct {
	dir                  string
	checkpoint, progress file
}

// file hands each new content of a path to save.
type file struct {
	path  string
	save  func([]byte) error
	saved []byte
}

func tempDir() (string, error) {
	dir, err := os.MkdirTemp("", "ninesharp-job-")
	if err != nil {
		return "", fmt.Errorf("checkpoints need a directory that can be written; set TMPDIR to one: %w", err)
	}
	return filepath.Abs(dir) // the command may change its own
}

// newFiles writes the job's last checkpoint, if it has one.
func newFiles(j *worker.Job[json.RawMessage]) (*files, error) {
	dir, err := tempDir()
	if err != nil {
		return nil, err
	}
	f := &files{dir: dir}
	f.progress = file{path: filepath.Join(dir, "progress"), save: func(text []byte) error { return j.Progress(fraction(string(text))) }}
	f.checkpoint = file{path: filepath.Join(dir, "checkpoint.json"), save: func(text []byte) error {
		if !json.Valid(text) { // as when it is half written
			return errors.New("expected one whole JSON value; text needs quotes")
		}
		return j.Checkpoint(json.RawMessage(text))
	}}
	if last := j.Job.Checkpoint; len(last) > 0 && string(last) != "null" {
		f.checkpoint.saved = last
		if err := os.WriteFile(f.checkpoint.path, fmt.Appendf(nil, "%s\n", last), 0o600); err != nil {
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
	return f, nil
}

// watch saves what the command writes. Stop saves it a last time, and removes the directory.
func (f *files) watch(log *slog.Logger) (stop func()) {
	ended, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for tick := time.Tick(lookEvery); ; {
			select {
			case <-tick:
				_, _ = f.progress.look(), f.checkpoint.look() // the command may be writing them
			case <-ended:
				return
			}
		}
	}()
	return func() {
		close(ended)
		<-done
		if err := f.progress.look(); err != nil {
			log.Warn("the progress file was not saved: expected a number from 0 to 1, or a percentage such as 40%")
		}
		if err := f.checkpoint.look(); err != nil {
			log.Warn("the checkpoint file was not saved; the job keeps any earlier one", "error", err)
		}
		if err := os.RemoveAll(f.dir); err != nil {
			log.Warn("cannot remove the job's files", "error", err)
		}
	}
}

func (f *file) look() error {
	text, err := readAtOnce(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		text, err = input.Decode(text)
	}
	if text = bytes.TrimSpace(text); err != nil || len(text) == 0 || bytes.Equal(text, f.saved) {
		return err
	}
	if err := f.save(text); err != nil {
		return err
	}
	f.saved = text
	return nil
}

// readAtOnce makes a single read. A second could add the end of a later content, and turn 9 into 90.
func readAtOnce(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("expected a regular file")
	case info.Size() > maxOutput:
		return nil, fmt.Errorf("it is too large, at %d bytes", info.Size())
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text := make([]byte, info.Size()+bytes.MinRead)
	n, err := f.Read(text)
	if n == len(text) {
		return nil, errors.New("it is still being written")
	}
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return text[:n], err
}

// fraction reads the last line of a text as 0.4, 0,4 or 40%. It returns -1 for anything else.
func fraction(text string) float64 {
	number, percent := strings.CutSuffix(text[strings.LastIndexAny(text, "\r\n")+1:], "%")
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(number), ",", ".", 1), 64)
	switch {
	case err != nil:
		return -1
	case percent:
		return value / 100
	}
	return value
}
