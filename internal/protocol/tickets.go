package protocol

// idFieldBytes is the most that a job id takes with its tab. Most ids are that long, or one digit shorter.
const idFieldBytes = 17

// Tickets are some jobs of one dispatch: a JetStream message, or a part of one.
type Tickets struct {
	DispatchID int64
	Jobs       []int64
}

// Encode returns the body of a JetStream message.
func (t Tickets) Encode() []byte {
	w := writer{make([]byte, 0, 32+idFieldBytes*len(t.Jobs))}
	w.tickets("tickets", t)
	return w.message
}

// DecodeTickets reads the body of a JetStream message.
func DecodeTickets(message []byte) (Tickets, error) {
	r := reader{rest: message}
	if !r.nextLineIs("tickets") {
		r.fail("expected tickets")
	}
	t := r.tickets()
	return t, r.err
}

func (w *writer) tickets(keyword string, t Tickets) {
	w.line(keyword).int(t.DispatchID)
	for _, id := range t.Jobs {
		w.int(id)
	}
}

func (r *reader) tickets() Tickets {
	t := Tickets{DispatchID: r.int(), Jobs: make([]int64, 0, len(r.fields)/(idFieldBytes-1)+1)}
	for len(r.fields) > 0 {
		t.Jobs = append(t.Jobs, r.int())
	}
	return t
}
