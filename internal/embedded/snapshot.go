package embedded

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/alicebob/miniredis/v2/proto"
	"github.com/redis/go-redis/v9"
)

// A snapshot is the commands that would recreate miniredis's data, in Redis's protocol. On disk they
// follow a line with their checksum, which Redis takes for a comment, so the file is a valid append-only file.

//go:embed snapshot.lua
var snapshotScript string

func takeSnapshot(ctx context.Context, client *redis.Client) ([]byte, error) {
	commands, err := client.Eval(ctx, snapshotScript, nil).Slice()
	if err != nil {
		return nil, err
	}
	var snapshot bytes.Buffer
	for _, command := range commands {
		words, err := redis.NewCmdResult(command, nil).StringSlice()
		if err != nil {
			return nil, err
		}
		if err := proto.Write(&snapshot, words); err != nil {
			return nil, err
		}
	}
	return snapshot.Bytes(), nil
}

func restoreSnapshot(ctx context.Context, client *redis.Client, snapshot []byte) error {
	reader := bufio.NewReader(bytes.NewReader(snapshot))
	for {
		command, err := proto.Read(reader)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		words, err := proto.ReadStrings(command)
		if err != nil {
			return err
		}
		args := make([]any, len(words))
		for i, word := range words {
			args[i] = word
		}
		if err := client.Do(ctx, args...).Err(); err != nil {
			return err
		}
	}
}

func checksumLine(snapshot []byte) string {
	return fmt.Sprintf("#sha256:%x\r\n", sha256.Sum256(snapshot))
}

func readSnapshot(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	line, snapshot, _ := bytes.Cut(content, []byte("\n"))
	if string(line)+"\n" != checksumLine(snapshot) {
		return nil, fmt.Errorf("%s is corrupt: its checksum does not match; restore it from a backup", path)
	}
	return snapshot, nil
}

func writeSnapshot(path string, snapshot []byte) error {
	return replaceFile(path, append([]byte(checksumLine(snapshot)), snapshot...))
}

// replaceFile leaves either the old file or the new one, whenever it is interrupted.
func replaceFile(path string, content []byte) error {
	file, err := os.OpenFile(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}
