package protocol

import "time"

// Renewal is a lease and a length of time: in a request the one asked for, and in a reply
// the one left, which is zero if the lease is lost. A reply leaves out what it cannot tell.
type Renewal struct {
	Lease  int64
	Length time.Duration
}

// EncodeRenew returns a request.
func EncodeRenew(renewals []Renewal) []byte {
	var w writer
	for _, r := range renewals {
		w.line("renew").int(r.Lease).millis(r.Length)
	}
	return w.b
}

// DecodeRenew reads and checks a request.
func DecodeRenew(message []byte) ([]Renewal, error) {
	var renewals []Renewal
	r := reader{message: message}
	for r.next() {
		if r.word == "renew" {
			renewals = append(renewals, Renewal{r.int(), r.lease()})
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
		if r.Length > 0 {
			w.line("renewed").int(r.Lease).millis(r.Length)
		} else {
			w.line("lost").int(r.Lease)
		}
	}
	return w.b
}

// DecodeRenewed reads a reply.
func DecodeRenewed(message []byte) ([]Renewal, error) {
	r := reader{message: message}
	if err := r.status(); err != nil {
		return nil, err
	}
	var renewals []Renewal
	for r.next() {
		switch r.word {
		case "renewed":
			renewals = append(renewals, Renewal{r.int(), r.millis()})
		case "lost":
			renewals = append(renewals, Renewal{Lease: r.int()})
		}
	}
	return renewals, r.err
}
