package flags

import (
	"strings"

	"github.com/ninesharp/ninesharp/internal/node"
)

// NATS has the flags with which commands authenticate to the server given by --nats.
type NATS struct {
	NATSCreds    string `name:"nats-creds" placeholder:"FILE" help:"A credentials file, or an nkey's seed, for the server given by --nats."`
	NATSCA       string `name:"nats-ca" placeholder:"FILE" help:"Use TLS, and check that server's certificate against these authorities."`
	NATSCert     string `name:"nats-cert" placeholder:"FILE" help:"A client certificate to show that server."`
	NATSKey      string `name:"nats-key" placeholder:"FILE" help:"That certificate's key."`
	NATSTLSFirst bool   `name:"nats-tls-first" help:"Begin with the TLS handshake, for a server with handshake_first."`
}

// Server adds the credentials to a server's URL.
func (f NATS) Server(url string) node.NATSServer {
	return node.NATSServer{URL: strings.TrimSpace(url), Creds: ExpandHome(f.NATSCreds), TLS: TLSFiles(f.NATSCA, f.NATSCert, f.NATSKey), TLSFirst: f.NATSTLSFirst}
}
