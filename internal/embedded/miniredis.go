package embedded

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alicebob/miniredis/v2"
	miniserver "github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"

	"github.com/ninesharp/ninesharp/internal/retry"
)

const saveEvery = 2 * time.Second

func startMiniredis(ctx context.Context, dir *directory, logger *slog.Logger) (*Redis, error) {
	path, err := dir.prepareForMiniredis()
	if err != nil {
		return nil, err
	}
	snapshot, err := readSnapshot(path)
	if err != nil {
		return nil, err
	}

	// It listens on TCP, where the directory's permissions do not keep other users out.
	password := rand.Text()
	server := miniredis.NewMiniRedis()
	server.RequireAuth(password)
	if err := server.Start(); err != nil {
		return nil, fmt.Errorf("start miniredis: %w", err)
	}
	client := redis.NewClient(&redis.Options{
		Addr: server.Addr(), Password: password, Protocol: 2, DisableIdentity: true,
		MaxRetries: -1, ReadTimeout: -1, WriteTimeout: -1,
	})
	shutDown := func() {
		client.Close()
		CloseMiniredis(server)
	}
	if err := restoreSnapshot(ctx, client, snapshot); err != nil {
		shutDown()
		return nil, fmt.Errorf("load %s: %w", path, err)
	}

	s := &saver{client: client, path: path, saved: checksumLine(snapshot), logger: logger}
	server.Server().SetPreHook(s.refuseWhileFailing)
	saving, stopSaving := context.WithCancel(context.WithoutCancel(ctx))
	lastSave := make(chan error, 1)
	go func() { lastSave <- s.Run(saving) }()
	return &Redis{
		URL:         "redis://:" + password + "@" + server.Addr(),
		Description: "miniredis, in this process",
		Durability:  "saved every few seconds and at stop, so a crash loses the last few seconds",
		stop: sync.OnceValue(func() error {
			defer shutDown()
			stopSaving()
			return <-lastSave
		}),
	}, nil
}

// CloseMiniredis stops a miniredis that may still have clients. Its own Close sets its server to nil
// before the commands in flight have ended, and an INFO or a script among them then panics.
func CloseMiniredis(m *miniredis.Miniredis) {
	m.Server().Close()
	m.Close()
}

// saver keeps the snapshot on disk close to what miniredis holds.
type saver struct {
	client *redis.Client
	path   string
	saved  string // the checksum of what is on disk
	logger *slog.Logger
	// failure is why the last save failed, or nil.
	failure atomic.Pointer[error]
}

// refuseWhileFailing refuses the store's scripts as Redis would, so that no more jobs are taken that cannot be kept.
func (s *saver) refuseWhileFailing(peer *miniserver.Peer, command string, _ ...string) (isHandled bool) {
	failure := s.failure.Load()
	if failure == nil || command != "EVALSHA" {
		return false
	}
	peer.WriteError("MISCONF " + (*failure).Error())
	return true
}

// Run saves until ctx ends, and then once more.
func (s *saver) Run(ctx context.Context) error {
	uncancelled := context.WithoutCancel(ctx)
	for retry.Sleep(ctx, saveEvery) == nil {
		err := s.save(uncancelled)
		if err == nil {
			s.failure.Store(nil)
		} else if s.failure.Swap(&err) == nil {
			s.logger.Error("recent jobs are in memory only", "error", err)
		}
	}
	return s.save(uncancelled)
}

func (s *saver) save(ctx context.Context) error {
	snapshot, err := takeSnapshot(ctx, s.client)
	if err != nil {
		return fmt.Errorf("read miniredis to save it: %w", err)
	}
	checksum := checksumLine(snapshot)
	if checksum == s.saved {
		return nil
	}
	if err := writeSnapshot(s.path, snapshot); err != nil {
		return fmt.Errorf("save the data: %w", err)
	}
	s.saved = checksum
	return nil
}
