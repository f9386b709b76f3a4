package bench

import (
	"strconv"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const kindName = "bench"

func tenantName(i int) string { return "tenant-" + strconv.Itoa(i+1) }

// spec returns the job with this index, for api/client. Jobs are dealt to the tenants in turn.
func (r *rig) spec(index int, due time.Time) job.Spec {
	return job.Define[payload](kindName).New(newPayload(index, due),
		job.At(due), job.Jitter(r.cfg.Jitter), r.tenant(tenantName(index%r.cfg.Tenants)), job.Queue(r.queue))
}

func (r *rig) tenant(name string) job.Option { return job.Tenant(name + r.suffix) }

// appendJob is spec for a caller.
func (r *rig) appendJob(b []byte, index int, due time.Time) []byte {
	b = strconv.AppendInt(append(b, `{"tenant":"tenant-`...), int64(index%r.cfg.Tenants+1), 10)
	return r.appendAfterTenant(b, index, due)
}

func (r *rig) appendFloodJob(b []byte, index int) []byte {
	return r.appendAfterTenant(append(b, `{"tenant":"`+floodTenant...), index, time.Now())
}

func (r *rig) appendAfterTenant(b []byte, index int, due time.Time) []byte {
	b = append(append(b, r.suffix...), `","kind":"`+kindName+`","run_at":"`...)
	b = time.UnixMilli(due.UnixMilli()).UTC().AppendFormat(b, time.RFC3339Nano)
	if r.queue != job.Default {
		b = append(append(b, `","queue":"`...), r.queue...)
	}
	if r.cfg.Jitter > 0 {
		b = append(strconv.AppendInt(append(b, `","jitter":"`...), r.cfg.Jitter.Milliseconds(), 10), "ms"...)
	}
	b = append(b, '"')
	if r.cfg.Every > 0 { // a job spends an attempt on each worker that dies under it
		b = append(b, `,"max_attempts":1000`...)
	}
	return append(appendPayload(append(b, `,"payload":`...), index, due), '}')
}
