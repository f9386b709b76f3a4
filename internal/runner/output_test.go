package runner

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestTailKeepsTheEndInBoundedMemory(t *testing.T) {
	t.Parallel()
	const limit = 100
	random := rand.New(rand.NewPCG(1, 2))
	kept := tail{limit: limit}
	var all []byte
	for range 2000 {
		chunk := make([]byte, random.IntN(1<<random.IntN(11)))
		for i := range chunk {
			chunk[i] = byte(random.Uint32())
		}
		all = append(all, chunk...)
		if n, err := kept.Write(chunk); n != len(chunk) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(chunk), err)
		}
		if !bytes.Equal(kept.bytes(), all[max(0, len(all)-limit):]) || kept.whole() != (len(all) <= limit) {
			t.Fatalf("after %d bytes it does not hold the last %d", len(all), limit)
		}
		if cap(kept.buf) > 8*limit {
			t.Fatalf("after %d bytes it takes %d", len(all), cap(kept.buf))
		}
	}
}
