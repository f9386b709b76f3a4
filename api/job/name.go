package job

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on names and labels.
const (
	MaxNameBytes  = 128
	MaxQueueBytes = 64
	MaxKeyBytes   = 256
	MaxLabels     = 8
)

// CheckName says what is wrong with the name of a kind, tenant, schedule or worker, if anything.
// A name is 1 to 128 bytes of UTF-8 without control characters.
func CheckName(name string) error { return checkText(name, MaxNameBytes) }

// CheckKey says what is wrong with an idempotency key, if anything.
// A key is 1 to 256 bytes of UTF-8 without control characters.
func CheckKey(key string) error { return checkText(key, MaxKeyBytes) }

// CheckQueue says what is wrong with the name of a queue, if anything.
// It is 1 to 64 of A-Z, a-z, 0-9, and "_", ".", ":" and "-".
func CheckQueue(name string) error {
	if err := checkText(name, MaxQueueBytes); err != nil {
		return err
	}
	for _, r := range name {
		isLetter := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
		if !isLetter && !isDigit(r) && !strings.ContainsRune("_.:-", r) {
			return fmt.Errorf("a queue's name may hold only A-Z, a-z, 0-9 and _ . : -, but %q holds %q", name, r)
		}
	}
	return nil
}

func checkText(s string, limit int) error {
	switch {
	case s == "":
		return fmt.Errorf("expected 1 to %d bytes, but it is empty", limit)
	case len(s) > limit:
		return fmt.Errorf("expected 1 to %d bytes, got %d", limit, len(s))
	case !utf8.ValidString(s):
		return errors.New("expected valid UTF-8")
	}
	for _, r := range s {
		if unicode.IsControl(r) {
			return fmt.Errorf("expected no control characters, but it holds %q", r)
		}
	}
	return nil
}
