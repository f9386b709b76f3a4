package embedded

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestData_SurvivesARestart(t *testing.T) {
	t.Parallel()
	eachProgram(t, func(t *testing.T, program string) {
		f := newFixture(t)
		want := f.save(program)
		f.wantContents(program, want)
	})
}

func TestData_CarriesOverFromMiniredisOnce(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	f := newFixture(t)
	want := f.save(useMiniredis)
	f.wantContents(program, want)

	server, client := f.start(program)
	must(t, client.Del(t.Context(), "list").Err())
	must(t, server.Close())
	delete(want, "list")
	f.wantContents(program, want)
}

func TestData_CarriesOverAfterAnInterruptedStart(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	f := newFixture(t)
	want := f.save(useMiniredis)
	interrupted, err := openDirectory(f.Dir)
	must(t, err)
	_, err = interrupted.prepareForRedis()
	must(t, err)
	interrupted.release()
	f.wantContents(program, want)
}

func TestDirectory_WithRedisDataIsRefusedToMiniredis(t *testing.T) {
	t.Parallel()
	program := realRedis(t)
	f := newFixture(t)
	want := f.save(program)
	f.wantRefusal(useMiniredis, "install one")
	f.wantContents(program, want)
}

func TestDirectory_InUseIsRefused(t *testing.T) {
	t.Parallel()
	eachProgram(t, func(t *testing.T, program string) {
		f := newFixture(t)
		_, client := f.start(program)
		f.wantRefusal(program, "another ninesharp is using it")
		must(t, client.Ping(t.Context()).Err())
	})
}

func TestDirectory_ThatIsAFileIsRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Dir = filepath.Join(f.Dir, "file")
	must(t, os.WriteFile(f.Dir, nil, 0o600))
	f.wantRefusal(useMiniredis, "mkdir")
}

func TestSnapshot_ThatIsDamagedIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	eachProgram(t, func(t *testing.T, program string) {
		f := newFixture(t)
		f.save(useMiniredis)
		path := filepath.Join(f.Dir, miniredisDir, aofName)
		whole, err := os.ReadFile(path)
		must(t, err)
		for _, damaged := range [][]byte{
			{},
			whole[:bytes.LastIndex(whole, []byte("\r\n*"))+2],
			bytes.Replace(whole, []byte("field7"), []byte("field8"), 1),
		} {
			must(t, os.WriteFile(path, damaged, 0o600))
			f.wantRefusal(program, "is corrupt")
			left, err := os.ReadFile(path)
			must(t, err)
			if !bytes.Equal(left, damaged) {
				t.Fatalf("the damaged file of %d bytes was changed to one of %d", len(damaged), len(left))
			}
		}
	})
}

func TestSnapshot_NeverHoldsHalfAScript(t *testing.T) {
	t.Parallel()
	_, client := newFixture(t).start(useMiniredis)
	_, copied := newFixture(t).start(useMiniredis)
	ctx := t.Context()
	const both = "redis.call('INCR', 'a') return redis.call('INCR', 'z')"
	var writing sync.WaitGroup
	defer writing.Wait()
	for range 30 {
		writing.Go(func() {
			for range 5 {
				client.Eval(ctx, both, nil)
			}
		})
		must(t, client.Eval(ctx, both, nil).Err())
		snapshot, err := takeSnapshot(ctx, client)
		must(t, err)
		must(t, restoreSnapshot(ctx, copied, snapshot))
		if a, z := copied.Get(ctx, "a").Val(), copied.Get(ctx, "z").Val(); a != z || a == "" {
			t.Fatalf("the snapshot has a=%q and z=%q, want the same number", a, z)
		}
	}
}

func TestSnapshot_IsNotWrittenAgainIfUnchanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	want := f.save(useMiniredis)
	path := filepath.Join(f.Dir, miniredisDir, aofName)
	old := time.Unix(1e9, 0)
	must(t, os.Chtimes(path, old, old))
	f.wantContents(useMiniredis, want)
	info, err := os.Stat(path)
	must(t, err)
	if !info.ModTime().Equal(old) {
		t.Fatalf("the snapshot was last written at %v, want %v", info.ModTime(), old)
	}
}

func TestSnapshot_ThatCannotBeSavedFailsClose(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	server, client := f.start(useMiniredis)
	must(t, os.RemoveAll(filepath.Join(f.Dir, miniredisDir)))
	must(t, client.Set(t.Context(), "key", "value", 0).Err())
	if err := server.Close(); err == nil || !strings.Contains(err.Error(), "save the data") {
		t.Fatalf("got error %v, want one about saving", err)
	}
}
