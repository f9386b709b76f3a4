package backup_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/store/storetest"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

// twoSites runs a test with a site to export from, and a way to open others on the same Redis.
func twoSites(t *testing.T, shards int, test func(from *site, open func(shards int) *site)) {
	t.Parallel()
	testbed.EachRedis(t, func(t *testing.T, url string) {
		from, opened := openSite(t, url, "from", shards, founding), 0
		test(from, func(shards int) *site {
			opened++
			return openSite(t, url, fmt.Sprint("to", opened), shards, from.Now)
		})
	})
}

func (s *site) wantRecords(want []string) {
	s.t.Helper()
	if diff := gocmp.Diff(want, recordsOf(s.export(), false)); diff != "" {
		s.t.Fatalf("records (-want +got):\n%s", diff)
	}
}

func newestFirst(lists ...[]int64) []int64 {
	return slices.SortedFunc(slices.Values(slices.Concat(lists...)), func(a, b int64) int { return cmp.Compare(b, a) })
}

func TestAnImportKeepsEverythingUnderAnyNumberOfShards(t *testing.T) {
	twoSites(t, 3, func(from *site, open func(int) *site) {
		from.populate()
		file := from.export()
		for _, shards := range []int{1, 5} {
			to := open(shards)
			to.want("counts", to.restore(file), [4]int{len(recordsOf(file, false))})
			to.wantRecords(recordsOf(file, true))
			to.want("list", to.listed(), from.listed())
			to.work()
		}
	})
}

func TestARepeatedImportUndoesNothing(t *testing.T) {
	twoSites(t, 1, func(from *site, open func(int) *site) {
		from.populate()
		file, to := from.export(), open(2)
		all := len(recordsOf(file, false))
		from.want("into its own store", from.restore(file), [4]int{0, all})

		to.restore(file)
		to.want("the line", to.drain("serial"), []int{2, 3, 1})
		to.do("POST /v1/jobs/purge", `{"state":"succeeded","all":true}`)
		to.do("DELETE /v1/tokens/shop", "")
		to.do("DELETE /v1/schedules/paused", "")
		to.drain("plain")
		movedOn := recordsOf(to.export(), false)
		to.want("repeat", to.restore(file), [4]int{0, 0, all})
		to.wantRecords(movedOn)

		counts, _, err := to.importFile(file, true)
		to.must(err)
		to.want("again", counts, [4]int{6, all - 6})
		to.want("jobs that had succeeded and are kept", len(to.leaseAll("plain")), 0)
		to.want("the line again", to.drain("serial"), []int{2, 3, 1})
	})
}

func TestAnInterruptedImportGoesOnAndKeepsListsAndLinesInOrder(t *testing.T) {
	twoSites(t, 2, func(from *site, open func(int) *site) {
		replayed := from.submit(`{"kind":"k","queue":"serial","serial":"line","payload":1}`)
		from.submitMany(600)
		from.Advance(time.Millisecond)
		from.submit(`{"kind":"k","queue":"serial","serial":"line","payload":2}`)
		from.do("DELETE /v1/jobs/"+replayed, "")
		from.do("POST /v1/jobs/"+replayed+"/replay", "")
		file, to := from.export(), open(1)
		to.Advance(-time.Hour) // its own numbers would be below the export's

		counts, _, err := to.importFile(file[:len(file)-100], false)
		to.want("before the break", fmt.Sprint(counts, err), "[500 0 0 0] it is truncated: it breaks off in line 603")
		to.submitMany(3)
		own := to.listed()[:3]
		to.want("new ids are above the export's", own[2] > from.listed()[0], true)
		to.Advance(time.Hour)
		to.want("jobs that start before the one in front has come", len(to.leaseAll("serial")), 0)

		to.want("the rest", to.restore(file), [4]int{102, 0, 500})
		to.want("list", to.listed(), newestFirst(own, from.listed()))
		to.want("the line", to.drain("serial"), []int{2, 1})
		storetest.Empty(to.T, "keys of the import", to.ImportKeys())
	})
}

func TestImportedJobsAreListedByIDAmongAStoresOwn(t *testing.T) {
	twoSites(t, 1, func(from *site, open func(int) *site) {
		older, around, newer := open(1), open(1), open(1)
		older.submitMany(10)
		around.submitMany(10)
		from.Advance(time.Second)
		from.submitMany(300)
		file, imported := from.export(), from.listed()
		for _, to := range []*site{around, newer} {
			to.Advance(time.Minute)
			to.submitMany(10)
		}
		for _, to := range []*site{older, around, newer} {
			want := newestFirst(to.listed(), imported)
			to.restore(file)
			got := to.listed()
			if to == around { // one page cannot take them all
				got = newestFirst(got)
			}
			to.want("list", got, want)
			to.want("exported", len(recordsOf(to.export(), false)), len(want))
			to.submitMany(1)
			to.want("a new job is first", to.listed()[0] > want[0], true)

			to.do("DELETE /v1/tenants/t3", "")
			to.SweepAll()
			_, _, err := to.importFile(file, true)
			to.must(err)
			to.want("listed once", len(slices.Compact(newestFirst(to.listed()))), len(to.listed()))
			to.want("purged", to.do("POST /v1/jobs/purge", `{"all":true,"tenant":"t3"}`).Get("count"), 43)
			to.Audit()
		}

		from.do("POST /v1/jobs/purge", `{"all":true,"tenant":"t1"}`)
		from.want("back into its own store", from.restore(file), [4]int{43, 257})
		from.want("list", from.listed(), imported)
	})
}

func TestConflictsAreNamedAndOverwriteNothing(t *testing.T) {
	twoSites(t, 1, func(from *site, open func(int) *site) {
		to := open(1)
		to.Advance(time.Millisecond)
		to.submit(`{"kind":"twin","tenant":"acme"}`) // gets the id of the export's first job
		from.populate()
		to.Advance(time.Hour)
		to.submit(`{"kind":"other","key":"done"}`)
		to.submit(`{"kind":"unique","unique":{"key":"u"}}`)
		to.do("PUT /v1/schedules/paused", `{"cron":"0 3 * * *","missed":"all","job":{"kind":"other"}}`)
		to.do("PATCH /v1/tenants/acme", `{"weight":9}`)
		to.do("POST /v1/tokens", `{"name":"shop","role":"viewer"}`)
		before := recordsOf(to.export(), false)

		counts, conflicts, err := to.importFile(from.export(), false)
		to.must(err)
		for _, want := range []string{
			"another job has its id", "belongs to job", "its unique key is held by job", "that job is not here",
			`schedule "paused" of tenant "default": what is here differs`, `line 4: the settings of tenant "acme"`, `token "shop"`,
		} {
			to.want(want+" in\n"+conflicts, strings.Contains(conflicts, want), true)
		}
		to.want("conflicts", counts[3], 7)
		after := recordsOf(to.export(), false)
		for _, record := range before {
			to.want(record+" is unchanged", slices.Contains(after, record), true)
		}
	})
}

// Jobs are read at different moments, so a line may come with two in front or with none.
func TestTheLinesOfABusyStoreRunInOrderAfterAnImport(t *testing.T) {
	twoSites(t, 1, func(from *site, open func(int) *site) {
		for i := range 3 {
			from.submit(fmt.Sprintf(`{"kind":"k","queue":"serial","serial":"line","payload":%d}`, i))
		}
		file := from.export()
		from.report(from.lease("serial"), `{"outcome":"succeeded"}`)
		early, late := recordsOf(file, false), recordsOf(from.export(), false)
		for want, records := range map[string][]string{"[0 1 2]": {early[0], late[1], late[2]}, "[1 2]": {late[0], early[1], early[2]}} {
			to := open(1)
			to.restore(fileOf(file, records))
			to.want("the line", to.drain("serial"), want)
		}
	})
}

func TestAnExportLeavesOutLaterJobsButNotTheirOccasions(t *testing.T) {
	twoSites(t, 2, func(from *site, open func(int) *site) {
		from.do("PUT /v1/schedules/s", `{"cron":"* * * * *","missed":"all","job":{"kind":"k"}}`)
		page, err := from.client.Export(from.t.Context(), "")
		from.must(err)
		from.Advance(2 * time.Minute)
		from.want("made meanwhile", from.tick(), 2)
		var records []string
		for page.Next != "" {
			page, err = from.client.Export(from.t.Context(), page.Next)
			from.must(err)
			for _, record := range page.Records {
				records = append(records, string(record))
			}
		}
		from.want("records", len(records), 1)
		to := open(1)
		to.restore(fileOf(fmt.Appendf(nil, `{"ninesharp_export":%s}`, []byte(page.Header)), records))
		to.want("made after the import", to.tick(), 2)
	})
}

func TestLargeJobsAndManyMergedKeysComeInBoundedPages(t *testing.T) {
	twoSites(t, 2, func(from *site, open func(int) *site) {
		items := make([]string, 700)
		for i := range items {
			items[i] = fmt.Sprintf(`{"kind":"k","unique":{"key":"u"},"key":%d}`, i)
		}
		from.do("POST /v1/jobs/batch", `{"jobs":[`+strings.Join(items, ",")+`]}`)
		for i := range 24 {
			from.submit(fmt.Sprintf(`{"kind":"k","tenant":%d,"payload":"%s"}`, i, strings.Repeat("x", 256<<10-2)))
		}
		for reply := from.do("GET /v1/export", ""); reply.Get("next").Str != ""; {
			reply = from.do("GET /v1/export?cursor="+reply.Get("next").Str, "")
			from.want("a page is under 5 MiB", len(reply.Raw) < 5<<20, true)
		}
		file, to := from.export(), open(1)
		to.want("counts", to.restore(file), [4]int{724})
		to.wantRecords(recordsOf(file, false))
	})
}

func TestRetentionCountsFromWhenAnImportedJobFinished(t *testing.T) {
	twoSites(t, 1, func(from *site, open func(int) *site) {
		from.submit(`{"kind":"k"}`)
		lease := from.lease("default")
		from.report(lease, `{"outcome":"succeeded"}`)
		from.Advance(store.DefaultRetention - time.Minute)
		to := open(1)
		to.restore(from.export())
		for _, kept := range []int{1, 0} {
			to.Advance(40 * time.Second)
			to.SweepAll()
			to.want("jobs kept", len(to.listed()), kept)
		}
	})
}

func TestALeaseAfterAnImportIsAboveTheJobsLastAndFencesIt(t *testing.T) {
	twoSites(t, 1, func(from *site, open func(int) *site) {
		from.submit(`{"kind":"k","max_attempts":1}`)
		file := from.export()
		from.Advance(time.Hour)
		old, to := from.lease("default"), open(1)
		to.Advance(-time.Minute)
		to.restore(fileOf(file, recordsOf(from.export(), false))) // leased after the export began
		lease := to.lease("default")
		to.want("attempts", lease.Get("job.attempts"), 1)
		to.want("higher", lease.Get("lease").Int() > old.Get("lease").Int(), true)
		reply := to.try("PUT /v1/jobs/"+old.Get("job.id").Raw+"/results/"+old.Get("lease").Raw, `{"outcome":"succeeded"}`)
		to.want("the old lease", reply.Get("code"), "lease_lost")
	})
}

func TestAnEditedLineThatMakesNoSenseIsRefusedWithItsBatch(t *testing.T) {
	t.Parallel()
	url := testbed.Miniredis(t)
	from, to := openSite(t, url, "from", 1, founding), openSite(t, url, "to", 1, founding)
	from.submit(`{"kind":"k"}`)
	file := from.export()
	good := recordsOf(file, false)[0]
	id := gjson.Get(good, "job.id").Raw
	for _, c := range [][3]string{
		{`"tenant":"default"`, `"tenant":"acme"`, "job.id: " + id + ` is not an id of the tenant "acme"`},
		{`"waiting"`, `"dead"`, "job.finished_at: "},
		{id, "9007199254740991", "job.id: expected a whole number"},
		{`"kind"`, `"kidn"`, `did you mean "kind"`},
		{`"kind":"k"`, `"kind":"a\tb"`, "job.kind: expected no control characters"},
		{`"kind"`, `"key":"x","kind"`, "job.digest: "},
		{`"kind"`, `"holds_unique":true,"kind"`, "job.holds_unique: "},
		{`{"job"`, `{"task"`, `unknown field "task"`},
	} {
		counts, _, err := to.importFile(fileOf(file, []string{good, strings.Replace(good, c[0], c[1], 1)}), false)
		if err == nil || !strings.HasPrefix(err.Error(), "line 3 is not valid: ") || !strings.Contains(err.Error(), c[2]) || counts != [4]int{} {
			t.Errorf("%s: got %v and %v, want %q", c[1], counts, err, c[2])
		}
	}
	to.want("jobs", len(to.listed()), 0)
}
