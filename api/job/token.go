package job

// Role is what the bearer of a token may do.
type Role string

// The roles.
const (
	RoleProducer Role = "producer" // jobs and schedules
	RoleWorker   Role = "worker"   // leases and results, over HTTP or a node's own NATS server
	RoleViewer   Role = "viewer"   // reads
	RoleAdmin    Role = "admin"    // everything
)

// Token says who a bearer is.
type Token struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Tenant binds a producer: it is its default, and the only one that it can name or see.
	Tenant    string `json:"tenant,omitempty"`
	CreatedAt Time   `json:"created_at,omitzero"`
	// Secret is what the bearer sends. Only the reply that makes the token has it.
	Secret string `json:"token,omitempty"`
}
