package protocol

// Tickets are some jobs of one dispatch: a JetStream message, or a part of one.
type Tickets struct {
	DispatchID int64
	Jobs       []int64
}

// Encode returns the body of a JetStream message.
func (t Tickets) Encode() []byte {
	w := writer{make([]byte, 0, 32+17*len(t.Jobs))}
	return w.tickets("tickets", t).b
}

// DecodeTickets reads the body of a JetStream message.
func DecodeTickets(message []byte) (Tickets, error) {
	r := reader{message: message}
	if !r.next() || r.word != "tickets" {
		r.fail("expected tickets")
	}
	t := r.tickets()
	return t, r.err
}

func (w *writer) tickets(word string, t Tickets) *writer {
	w.line(word).int(t.DispatchID)
	for _, id := range t.Jobs {
		w.int(id)
	}
	return w
}

func (r *reader) tickets() Tickets {
	t := Tickets{DispatchID: r.int(), Jobs: make([]int64, 0, len(r.fields)/16+1)}
	for len(r.fields) > 0 {
		t.Jobs = append(t.Jobs, r.int())
	}
	return t
}
