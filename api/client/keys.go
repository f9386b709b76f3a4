package client

import (
	"crypto/rand"
	"encoding/base64"
	"sync"
)

// newKey returns 120 random bits in 20 characters. Keys are kept with their jobs, so length costs memory.
func newKey() string {
	var random [15]byte
	_, _ = rand.Read(random[:]) // never fails
	return base64.RawURLEncoding.EncodeToString(random[:])
}

// jobKeys makes up the keys of single jobs. Sixteen in a row differ only in their last character,
// because a node stores such keys together.
type jobKeys struct {
	mu    sync.Mutex
	stem  string
	count uint
}

func (k *jobKeys) next() string {
	const endings = "0123456789abcdef"
	k.mu.Lock()
	defer k.mu.Unlock()
	ending := k.count % uint(len(endings))
	if ending == 0 {
		k.stem = newKey()[1:]
	}
	k.count++
	return k.stem + endings[ending:ending+1]
}
