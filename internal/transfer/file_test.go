package transfer

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteFile_FailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "backup.jsonl")
	broken := errors.New("the node went away")
	for _, c := range []struct {
		text, want string
		err        error
	}{
		{"good", "good", nil},
		{"partial", "good", broken},
		{"newer", "newer", nil},
	} {
		err := WriteFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, c.text)
			return errors.Join(err, c.err)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, c.err) || string(got) != c.want || len(files) != 1 {
			t.Errorf("%s: got %v, %q and the files %v; want %v, %q and one file", c.text, err, got, files, c.err, c.want)
		}
	}
}
