package checker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
)

const extension = ".jsonl"

// Recorder writes one file of a history. It is safe for use by many goroutines.
type Recorder struct {
	file *os.File
	mu   sync.Mutex
	err  error
}

// NewRecorder starts a file in dir, named for who writes it. Each process needs its own.
func NewRecorder(dir, name string) (*Recorder, error) {
	file, err := os.CreateTemp(dir, name+"-*"+extension)
	if err != nil {
		return nil, fmt.Errorf("start a history: %w", err)
	}
	return &Recorder{file: file}, nil
}

// Record returns once the kernel has the events, so that they survive a SIGKILL. Err reports a failure.
func (r *Recorder) Record(events ...Event) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	var err error
	for i := range events {
		err = errors.Join(err, encoder.Encode(&events[i]))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		_, err = r.file.Write(lines.Bytes())
	}
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("record the history: %w", err)
	}
}

// Err returns the first failure to record, after which the history proves nothing.
func (r *Recorder) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Close closes the file, and returns any failure to record.
func (r *Recorder) Close() error { return errors.Join(r.Err(), r.file.Close()) }

// Load reads all the files of a history.
func Load(ctx context.Context, dir string) (*History, error) {
	var h History
	err := eachLine(ctx, dir, func(line []byte) error {
		var e Event
		if err := json.Unmarshal(line, &e); err != nil {
			return err
		}
		h.Add(e)
		return nil
	})
	return &h, err
}

// Join writes all the files of a history to w, one after another.
func Join(ctx context.Context, dir string, w io.Writer) error {
	buffered := bufio.NewWriter(w)
	err := eachLine(ctx, dir, func(line []byte) error {
		_, err := buffered.Write(line)
		return err
	})
	return cmp.Or(err, buffered.Flush())
}

func eachLine(ctx context.Context, dir string, use func(line []byte) error) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != extension {
			continue
		}
		if err := readFile(ctx, filepath.Join(dir, entry.Name()), use); err != nil {
			return err
		}
	}
	return nil
}

// readFile drops a last line that has no newline. Its writer was killed in mid-write, before it did what the line announces.
func readFile(ctx context.Context, path string, use func(line []byte) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 64<<10)
	for number := 1; ctx.Err() == nil; number++ {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(line)
		}
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", path, number, err)
		}
	}
	return ctx.Err()
}
