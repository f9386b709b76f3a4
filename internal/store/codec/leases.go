package codec

import (
	"time"

	"github.com/ninesharp/ninesharp/internal/protocol"
)

// Leases is running jobs as lua/lib/leases.lua describes them.
type Leases struct {
	Numbers           string
	Records, Statuses []string
	Extras            []struct {
		Place  int
		Fields []string
	}
}

// Decode returns the leases as of an instant, in Unix microseconds.
func (l *Leases) Decode(micros int64) ([]protocol.Lease, error) { return l.decode(micros, decoder{}) }

// DecodeForSync is Decode, but leaves each job's labels as JSON in its lease.
func (l *Leases) DecodeForSync(micros int64) ([]protocol.Lease, error) {
	return l.decode(micros, decoder{skipsLabels: true})
}

func (l *Leases) decode(micros int64, d decoder) ([]protocol.Lease, error) {
	leases := make([]protocol.Lease, len(l.Records))
	unread := l.Extras
	for i := range leases {
		var extras []string
		if len(unread) > 0 && unread[0].Place == i+1 {
			extras = unread[0].Fields
			unread = unread[1:]
		}
		lease := &leases[i]
		if err := d.decode(&lease.Job, IDAt(l.Numbers, 2*i), l.Records[i], l.Statuses[i], extras); err != nil {
			return nil, err
		}
		if d.skipsLabels {
			lease.Labels = d.options.Labels
		}
		lease.Number = IDAt(l.Numbers, 2*i+1)
		lease.ExpiresIn = time.Duration(d.status.Deadline-micros/1000) * time.Millisecond
		lease.StartIn = time.Duration(max(0, d.status.StartedAt*1000+d.status.StartMicros-micros)) * time.Microsecond
	}
	return leases, nil
}
