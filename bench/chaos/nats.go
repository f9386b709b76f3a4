package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/nats-io/nats-server/v2/server"
)

// The servers tell clients of no other address, which would take them round their links.
const natsConfig = `server_name: %s
listen: %s
http: %s
jetstream { store_dir: ".", max_memory_store: 256MB, max_file_store: 256MB }
cluster { name: chaos, listen: %s, advertise: %q, no_advertise: true, routes: [%s] }
`

type natsServer struct {
	*process
	port, monitor string
	// route is how the other servers reach it.
	route *link
}

func newNATSCluster(s *site, program string) []*natsServer {
	servers := make([]*natsServer, zones)
	for i := range servers {
		routePort := s.port()
		n := &natsServer{port: s.port(), monitor: s.port(), route: s.link(routePort)}
		n.process = s.process(fmt.Sprint("nats-", i+1), program, "bench", "chaos-nats")
		n.config = func() string {
			next, last := servers[(i+1)%zones].route, servers[(i+2)%zones].route
			routes := fmt.Sprintf(`"nats://%s", "nats://%s"`, address(next.port), address(last.port))
			return fmt.Sprintf(natsConfig, n.name, address(n.port), address(n.monitor), address(routePort), address(n.route.port), routes)
		}
		servers[i] = n
	}
	return servers
}

// healthy returns nil if the server knows JetStream's leader, and has caught up with its streams and consumers.
func (n *natsServer) healthy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address(n.monitor)+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return errors.Join(fmt.Errorf("%s says %s", n.name, body), err)
	}
	return nil
}

// ServeNATS is the whole of a NATS server's process, in the directory that a run has made for it.
func ServeNATS(ctx context.Context) error {
	options, err := server.ProcessConfigFile(configFile)
	if err != nil {
		return err
	}
	options.NoSigs = true
	srv, err := server.NewServer(options)
	if err != nil {
		return err
	}
	srv.ConfigureLogger()
	srv.Start()
	<-ctx.Done()
	return nil
}
