package storetest

import (
	"strings"
	"sync"
)

// Log is a writer that a test can search while other goroutines write to it.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Count returns how often some text has been written.
func (l *Log) Count(text string) int { return strings.Count(l.String(), text) }
