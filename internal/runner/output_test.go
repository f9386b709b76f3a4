package runner

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestTailBuffer_KeepsTheEndInBoundedMemory(t *testing.T) {
	t.Parallel()
	const limit = 100
	random := rand.New(rand.NewPCG(1, 2))
	kept := tailBuffer{limit: limit}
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
		if want := all[max(0, len(all)-limit):]; !bytes.Equal(kept.bytes(), want) {
			t.Fatalf("after %d bytes: got %x, want %x", len(all), kept.bytes(), want)
		}
		if want := len(all) <= limit; kept.complete() != want {
			t.Fatalf("after %d bytes with a limit of %d: complete is %t", len(all), limit, kept.complete())
		}
		if cap(kept.buf) > 8*limit {
			t.Fatalf("after %d bytes it takes %d", len(all), cap(kept.buf))
		}
	}
}
