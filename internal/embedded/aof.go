package embedded

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
)

// Redis takes a short append-only file for one that a crash has torn, and loads what is there. After a
// clean stop nothing is torn, so the node records the files' sizes then, and checks them at the next start.
const (
	aofDir    = "appendonlydir"
	sizesName = "sizes-at-stop.json"
)

func recordSizes(home string) error {
	entries, err := os.ReadDir(filepath.Join(home, aofDir))
	if err != nil {
		return err
	}
	sizes := map[string]int64{}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if filepath.Ext(entry.Name()) != ".manifest" { // Redis checks that itself
			sizes[entry.Name()] = info.Size()
		}
	}
	text, _ := json.Marshal(sizes) // names and numbers always marshal
	return replaceFile(filepath.Join(home, sizesName), text)
}

// checkSizes also removes the record, which is out of date once Redis has run.
func checkSizes(home string) error {
	record := filepath.Join(home, sizesName)
	text, err := os.ReadFile(record)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var sizes map[string]int64
	if err == nil {
		err = json.Unmarshal(text, &sizes)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be read; delete it to start without checking the data's size: %w", record, err)
	}
	for name, size := range sizes {
		path := filepath.Join(home, aofDir, name)
		if info, err := os.Stat(path); err == nil && info.Size() < size { // Redis refuses to start without a file that it needs
			return fmt.Errorf("%s has been cut short, from %d bytes at the last stop to %d, so jobs are missing; "+
				"restore the directory from a backup, or delete %s to start with what is left", path, size, info.Size(), record)
		}
	}
	return os.Remove(record)
}

// removeTemporaryFiles deletes what a Redis that was killed during a rewrite has left.
func removeTemporaryFiles(home string) error {
	var errs []error
	for _, pattern := range []string{"temp-*", aofDir + "/temp-*.manifest"} {
		names, _ := fs.Glob(os.DirFS(home), pattern) // the patterns are valid
		for _, name := range names {
			errs = append(errs, os.Remove(filepath.Join(home, name)))
		}
	}
	return errors.Join(errs...)
}

func warnOfTornTail(logPath string, logger *slog.Logger) {
	if log, _ := os.ReadFile(logPath); bytes.Contains(log, []byte("short read while loading")) {
		logger.Warn("the append-only file ended in the middle of a change, as it may after a crash, and Redis has loaded all before that", "log", logPath)
	}
}
