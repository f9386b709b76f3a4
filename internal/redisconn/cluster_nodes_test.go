package redisconn

import "testing"

func TestCluster_ANodesAddressIsRead(t *testing.T) {
	t.Parallel()
	for field, want := range map[string]string{
		"10.0.0.1:6379@16379":                       "10.0.0.1:6379",
		"10.0.0.1:6379@16379,a.example":             "a.example:6379",
		"10.0.0.1:6379@16379,,tls-port=0,shard-id=": "10.0.0.1:6379",
		"fd00::1:6379@16379":                        "[fd00::1]:6379",
		":6379@16379":                               "asked:1",
	} {
		if got := nodeAddress(field, "asked:1"); got != want {
			t.Errorf("%s: got %q, want %q", field, got, want)
		}
	}
}
