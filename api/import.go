package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/input"
	"github.com/ninesharp/ninesharp/internal/store/backup"
	"github.com/ninesharp/ninesharp/internal/store/tokens"
)

// A store remembers for importMemory which records of a request it has imported, by a mark for each. A repeat
// then cannot bring back a job that has run and been trimmed since, or a token that has been revoked.
const (
	importMemory = 30 * 24 * time.Hour
	markImported = '+'
	markOther    = '.'
)

// importRequest is some consecutive records of an export.
type importRequest struct {
	header            exportHeader
	end, again, check bool
	count             int
	token             string // stands for the header and the records

	settings  placed[backup.Settings]
	tokens    placed[tokens.Token]
	jobs      placed[backup.Job]
	keys      placed[backup.MergedKey]
	schedules placed[job.Schedule]
}

// placed is the records of one sort, by their places in a request.
type placed[T any] []placedItem[T]

type placedItem[T any] struct {
	place int
	item  T
}

func (p *placed[T]) add(place int, item T) { *p = append(*p, placedItem[T]{place, item}) }

// importer applies one request. It does nothing more after an error.
type importer struct {
	marks    []byte
	restored []backup.Restored
	err      error
}

// restore stores those of the records that have no mark.
func (p placed[T]) restore(ctx context.Context, im *importer, apply func(context.Context, []T) ([]backup.Restored, error)) {
	var items []T
	var places []int
	for _, record := range p {
		if im.marks[record.place] != markImported {
			items, places = append(items, record.item), append(places, record.place)
		}
	}
	if im.err != nil || len(items) == 0 {
		return
	}
	var answers []backup.Restored
	answers, im.err = apply(ctx, items)
	for i, answer := range answers {
		im.restored[places[i]] = answer
	}
}

type importReply struct {
	Imported  int              `json:"imported"`
	Present   int              `json:"present"`
	Earlier   int              `json:"earlier"`
	Conflicts []importConflict `json:"conflicts"`
}

type importConflict struct {
	Index  int    `json:"index"`
	Detail string `json:"detail"`
}

func (s *server) importBatch(c echo.Context) error {
	var r importRequest
	reply := importReply{Conflicts: []importConflict{}}
	if err := read(c, nothing, r.read); err != nil || r.check {
		return answer(c, reply, err)
	}
	ctx := context.WithoutCancel(c.Request().Context()) // what is stored must also be marked
	im, err := s.beginImport(ctx, &r)
	if err != nil {
		return err
	}
	r.settings.restore(ctx, im, backup.New(s.store).RestoreSettings)
	r.tokens.restore(ctx, im, backup.New(s.store).RestoreTokens)
	r.jobs.restore(ctx, im, backup.New(s.store).RestoreJobs)
	r.keys.restore(ctx, im, backup.New(s.store).RestoreKeys)
	r.schedules.restore(ctx, im, s.schedules.Restore)
	for i, restored := range im.restored {
		switch {
		case im.marks[i] == markImported:
			reply.Earlier++
		case restored.Conflict != "":
			reply.Conflicts = append(reply.Conflicts, importConflict{i, restored.Conflict})
		case restored.Created:
			reply.Imported, im.marks[i] = reply.Imported+1, markImported
		default:
			reply.Present++
		}
	}
	if err = im.err; reply.Imported > 0 {
		err = errors.Join(err, backup.New(s.store).StoreReply(ctx, r.token, string(im.marks), importMemory))
	}
	if err == nil && r.end {
		err = backup.New(s.store).FinishImport(ctx)
	}
	return answer(c, reply, err)
}

func (s *server) beginImport(ctx context.Context, r *importRequest) (*importer, error) {
	if _, _, err := backup.New(s.store).ReserveIDs(ctx, r.header.Last); err != nil {
		return nil, err
	}
	im := &importer{marks: bytes.Repeat([]byte{markOther}, r.count), restored: make([]backup.Restored, r.count)}
	if r.again {
		return im, nil
	}
	marks, err := backup.New(s.store).StoredReply(ctx, r.token)
	copy(im.marks, marks)
	return im, err
}

func (r *importRequest) read(o input.Object) {
	if v := o.Need("header"); v.Given() {
		v.Object(func(o input.Object) { r.header = readExportHeader(o) })
	}
	r.end, r.again, r.check = o.Get("end").Bool(), o.Get("again").Bool(), o.Get("check").Bool()
	records := o.Need("records")
	records.Batch(func(o input.Object) {
		r.readRecord(o)
		r.count++
	})
	hash := sha256.New()
	fmt.Fprintln(hash, r.header.At.UnixMilli(), r.header.Last, records.Raw())
	r.token = base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:18])
}

func (r *importRequest) readRecord(o input.Object) {
	members := 0
	on := func(name string, read func(input.Object)) {
		if v := o.Get(name); v.Given() {
			members++
			v.Object(read)
		}
	}
	on("job", func(o input.Object) { r.jobs.add(r.count, readArchivedJob(o)) })
	on("key", func(o input.Object) { r.keys.add(r.count, readMergedKey(o)) })
	on("schedule", func(o input.Object) { r.schedules.add(r.count, readArchivedSchedule(o)) })
	on("token", func(o input.Object) { r.tokens.add(r.count, readArchivedToken(o)) })
	on("defaults", func(o input.Object) { r.settings.add(r.count, backup.Settings{TenantChange: readTenantChange(o)}) })
	on("tenant", func(o input.Object) {
		r.settings.add(r.count, backup.Settings{Name: o.Need("name").Tenant(), TenantChange: readTenantChange(o)})
	})
	on("queue", func(o input.Object) {
		name, q := o.Need("name").Queue(), readQueueChange(o)
		r.settings.add(r.count, backup.Settings{Name: name, Queue: true, TenantChange: job.TenantChange{Rate: q.Rate, Burst: q.Burst, Paused: q.Paused}})
	})
	if members != 1 {
		o.Refuse("expected exactly one of job, key, schedule, token, defaults, tenant and queue")
	}
}
