package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// With no_advertise, clients never learn the servers' own addresses, by which they would bypass their proxies.
const natsConfig = `server_name: %s
listen: %s
http: %s
jetstream { store_dir: ".", max_memory_store: 256MB, max_file_store: 256MB }
cluster { name: chaos, listen: %s, advertise: %q, no_advertise: true, routes: [%s] }
`

type natsServer struct {
	*process
	port, monitorPort string
	// route is how the other servers reach it.
	route *proxy
}

func newNATSCluster(h *host, program string) []*natsServer {
	servers := make([]*natsServer, zones)
	for i := range servers {
		routePort := h.freePort()
		n := &natsServer{port: h.freePort(), monitorPort: h.freePort(), route: h.newProxy(routePort)}
		n.process = h.newProcess(fmt.Sprint("nats-", i+1), program, "bench", "chaos-nats")
		n.config = func() string {
			peers := []*proxy{servers[(i+1)%zones].route, servers[(i+2)%zones].route}
			routes := `"` + strings.Join(addresses("nats://", peers), `", "`) + `"`
			return fmt.Sprintf(natsConfig, n.name, address(n.port), address(n.monitorPort), address(routePort), address(n.route.port), routes)
		}
		servers[i] = n
	}
	return servers
}

// checkHealth returns nil if the server knows JetStream's leader, and has caught up with its streams and consumers.
func (n *natsServer) checkHealth(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address(n.monitorPort)+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return errors.Join(fmt.Errorf("%s says %s", n.name, body), err)
	}
	return nil
}

// ServeNATS is a NATS server process of a run, which starts it as "ninesharp bench chaos-nats".
// It reads its configuration from the working directory, and serves until ctx ends.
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
