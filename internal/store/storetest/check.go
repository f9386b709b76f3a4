package storetest

import (
	"cmp"
	"errors"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Each of these ends the test if its check fails, and prints what it got.

// Equal checks that got is want.
func Equal[T comparable](t TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// NotEqual checks that got is anything but unwanted.
func NotEqual[T comparable](t TB, what string, got, unwanted T) {
	t.Helper()
	if got == unwanted {
		t.Fatalf("%s: got %+v, want anything else", what, got)
	}
}

// DeepEqual is Equal for slices, maps and what holds them. Empty equals nil.
func DeepEqual[T any](t TB, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Empty checks that a list has nothing in it.
func Empty[T any](t TB, what string, got []T) {
	t.Helper()
	if len(got) > 0 {
		t.Fatalf("%s: want none, got %d, starting with %+v", what, len(got), got[:min(len(got), 5)])
	}
}

// Above checks that got is more than bound.
func Above[T cmp.Ordered](t TB, what string, got, bound T) {
	t.Helper()
	if got <= bound {
		t.Fatalf("%s: got %v, want more than %v", what, got, bound)
	}
}

// Below checks that got is less than bound.
func Below[T cmp.Ordered](t TB, what string, got, bound T) {
	t.Helper()
	if got >= bound {
		t.Fatalf("%s: got %v, want less than %v", what, got, bound)
	}
}

// AtLeast checks that got is bound or more.
func AtLeast[T cmp.Ordered](t TB, what string, got, bound T) {
	t.Helper()
	if got < bound {
		t.Fatalf("%s: got %v, want at least %v", what, got, bound)
	}
}

// AtMost checks that got is bound or less.
func AtMost[T cmp.Ordered](t TB, what string, got, bound T) {
	t.Helper()
	if got > bound {
		t.Fatalf("%s: got %v, want at most %v", what, got, bound)
	}
}

// Contains checks that got has some text in it.
func Contains(t TB, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Fatalf("%s: got %q, want it to contain %q", what, got, part)
	}
}

// ErrorIs checks that got is or wraps want. If want is nil, so must got be.
func ErrorIs(t TB, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got the error %v, want %v", what, got, want)
	}
}

// ErrorOf returns the error of a call that also returns a value.
func ErrorOf[T any](_ T, err error) error { return err }
