//go:build linux

package deploy_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// A zone is the containers of one machine, by service.
type zone map[string]*container

func (z zone) all() []*container { return slices.Collect(maps.Values(z)) }

// ask runs redis-cli against the zone's Redis or sentinel. A failure is part of the answer.
func (z zone) ask(port string, words ...string) string {
	c := z["redis"]
	out, _ := c.command(c.site.t.Context(), append([]string{"redis-cli", "-h", c.address, "-p", port}, words...)...).CombinedOutput()
	return strings.Join(strings.Fields(string(out)), " ")
}

func (z zone) markFirst() ([]byte, error) {
	c := z["redis"]
	return c.command(c.site.t.Context(), append(slices.Clone(c.Entrypoint), "first")...).CombinedOutput()
}

// startZones follows the manual, with all the services or only some.
func startZones(t *testing.T, only ...string) []zone {
	t.Helper()
	hosts := []string{"a", "b", "c"}
	s := newSite(t, hosts...)
	var zones []zone
	var all []*container
	for _, host := range hosts {
		z := zone{}
		variables := zoneVariables(s.hosts[host], [3]string{s.hosts["a"], s.hosts["b"], s.hosts["c"]})
		for name, from := range readServices(t, oneZone, s.secrets, variables...) {
			if only == nil || slices.Contains(only, name) {
				z[name] = s.create(host, name, from)
			}
		}
		zones, all = append(zones, z), append(all, z.all()...)
	}
	if out, err := zones[1].markFirst(); err == nil {
		t.Fatalf("the second zone agreed to be the first primary: %s", out)
	}
	if out, err := zones[0].markFirst(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	up(t, all...)
	return zones
}

// settle waits for a primary with two replicas that every sentinel knows, and returns it and the others.
func settle(t *testing.T, zones []zone) (primary zone, replicas []zone) {
	t.Helper()
	await(t, "a primary with two replicas", func() bool {
		i := slices.IndexFunc(zones, func(z zone) bool { return strings.Count(z.ask("6379", "info", "replication"), "state=online") == 2 })
		if i < 0 {
			return false
		}
		primary, replicas = zones[i], slices.Delete(slices.Clone(zones), i, i+1)
		return !slices.ContainsFunc(zones, func(z zone) bool {
			view := z.ask("26379", "sentinel", "master", "jobs")
			return !strings.Contains(view, "ip "+primary["redis"].address+" ") || !strings.Contains(view, "num-slaves 2 num-other-sentinels 2")
		})
	})
	return primary, replicas
}

func TestThreeZonesOutliveTheZoneOfThePrimary(t *testing.T) {
	t.Parallel()
	zones := startZones(t)
	lost, others := settle(t, zones)
	api := connect(t, others[0]["proxy"], others[0]["node"])
	echo(t, api)
	before := submit(t, api, "unread")

	for _, c := range lost {
		c.kill()
	}
	meanwhile := submit(t, api, "unread")
	echo(t, api)

	up(t, lost.all()...)
	api = connect(t, lost["proxy"], lost["node"])
	echo(t, api)
	settle(t, zones)
	stillWaiting(t, api, before)
	stillWaiting(t, api, meanwhile)
}

func TestZonesKeepTheirDataAndRolesThroughRestarts(t *testing.T) {
	t.Parallel()
	zones := startZones(t, "redis", "sentinel")
	old, _ := settle(t, zones)
	old.ask("6379", "set", "proof", "kept")
	allHaveProof := func() bool {
		return !slices.ContainsFunc(zones, func(z zone) bool { return z.ask("6379", "get", "proof") != "kept" })
	}
	await(t, "the replicas to have the key", allHaveProof)

	// The primary is back with an empty volume before the sentinels have missed it.
	emptied := old["redis"]
	emptied.kill()
	check(t, os.RemoveAll(emptied.root+"/data"))
	check(t, os.Mkdir(emptied.root+"/data", 0o700))
	up(t, emptied)
	primary, replicas := settle(t, zones)
	await(t, "every server to have the key again", allHaveProof)
	if out, err := zones[0].markFirst(); err == nil {
		t.Errorf("a Redis that has run agreed to be the first primary: %s", out)
	}

	// With no sentinel to tell them, the servers remember their roles, and take up a changed setting.
	for _, service := range []string{"sentinel", "redis"} {
		for _, z := range zones {
			z[service].kill()
		}
	}
	for _, z := range zones {
		z["redis"].Environment["MAXMEMORY"] = "123456789"
		up(t, z["redis"])
		if got := z.ask("6379", "config", "get", "maxmemory"); got != "maxmemory 123456789" {
			t.Errorf("%s has %s", z["redis"].name, got)
		}
	}
	address := primary["redis"].address
	for _, z := range replicas {
		if role := z.ask("6379", "role"); !strings.HasPrefix(role, "slave "+address+" ") {
			t.Errorf("%s is %q, want a replica of %s", z["redis"].name, role, address)
		}
	}
	// So does a sentinel that has no other to ask.
	old["sentinel"].start()
	await(t, "a sentinel to name the primary", func() bool {
		return strings.HasPrefix(old.ask("26379", "sentinel", "get-master-addr-by-name", "jobs"), address+" ")
	})
	await(t, "the key to outlive the restart", allHaveProof)
}
