package protocol

// EncodeStop returns the message that asks a worker to renew a lease at once, since its job seems to have been cancelled.
func EncodeStop(lease int64) []byte {
	var w writer
	w.line("stop").int(lease)
	return w.message
}

// DecodeStop returns the leases in such a message.
func DecodeStop(message []byte) (leases []int64) {
	r := reader{rest: message}
	for r.nextLine() {
		if r.keyword == "stop" {
			leases = append(leases, r.int())
		}
	}
	return leases
}
