package protocol

import "time"

// Renewal is a lease and a length of time. In a request that is the length asked for. In a reply it is
// the time left, or zero if the lease is lost. A reply leaves out the leases that the node could not look up.
type Renewal struct {
	Lease  int64
	Length time.Duration
	// Cancelled says, in a reply, that the lease is lost because its job was cancelled.
	Cancelled bool
}

// EncodeRenew returns a request.
func EncodeRenew(renewals []Renewal) []byte {
	var w writer
	for _, r := range renewals {
		w.line("renew").int(r.Lease).millis(r.Length)
	}
	return w.message
}

// DecodeRenew reads and checks a request.
func DecodeRenew(message []byte) ([]Renewal, error) {
	var renewals []Renewal
	r := reader{rest: message}
	for r.nextLine() {
		if r.keyword == "renew" {
			renewals = append(renewals, Renewal{Lease: r.int(), Length: r.leaseLength()})
		}
		if len(renewals) > MaxItems {
			r.fail("expected at most %d of them in one request", MaxItems)
		}
	}
	return renewals, r.err
}

// EncodeRenewed returns a reply.
func EncodeRenewed(renewals []Renewal) []byte {
	var w writer
	w.line("ok")
	for _, r := range renewals {
		switch {
		case r.Length > 0:
			w.line("renewed").int(r.Lease).millis(r.Length)
		case r.Cancelled:
			w.line("lost").int(r.Lease).text("cancelled")
		default:
			w.line("lost").int(r.Lease)
		}
	}
	return w.message
}

// DecodeRenewed reads a reply.
func DecodeRenewed(message []byte) ([]Renewal, error) {
	r := reader{rest: message}
	if err := r.status(); err != nil {
		return nil, err
	}
	var renewals []Renewal
	for r.nextLine() {
		switch r.keyword {
		case "renewed":
			renewals = append(renewals, Renewal{Lease: r.int(), Length: r.millis()})
		case "lost":
			renewals = append(renewals, Renewal{Lease: r.int(), Cancelled: r.text() == "cancelled"})
		}
	}
	return renewals, r.err
}
