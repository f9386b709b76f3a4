package admin

import (
	"bytes"
	"io"
	"math"
	"os"

	"github.com/ninesharp/ninesharp/internal/cli/flags"
)

// inputFile is a user's file or standard input.
type inputFile struct {
	io.Reader
	name   string // for messages
	opened *os.File
}

func openInput(path string, stdin io.Reader) (inputFile, error) {
	if path == "-" {
		return inputFile{Reader: stdin, name: "standard input"}, nil
	}
	file, err := os.Open(flags.ExpandHome(path))
	return inputFile{Reader: file, name: path, opened: file}, err
}

// Close leaves standard input open.
func (f inputFile) Close() {
	if f.opened != nil {
		f.opened.Close()
	}
}

// rereader returns a function that reads a file on disk from where it now is, as often as it is called.
// It returns nil for a pipe, or anything else that can be read only once.
func (f inputFile) rereader() func() io.Reader {
	file, ok := f.Reader.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	// A directory passes too, and fails at the first read.
	if !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	size := info.Size() - start // what is appended later has not been checked
	if info.Size() == 0 {
		size = math.MaxInt64 - start // some file systems do not know sizes
	}
	return func() io.Reader { return io.NewSectionReader(file, start, size) }
}

// twice lets the file be read a second time. Only what is not on disk is kept in memory for that.
func (f inputFile) twice() (first, second io.Reader) {
	if read := f.rereader(); read != nil {
		return read(), read()
	}
	kept := new(bytes.Buffer)
	return io.TeeReader(f, kept), kept
}
