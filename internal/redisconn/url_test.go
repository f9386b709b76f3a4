package redisconn

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"
)

func TestURL_IsRead(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"redis://db":                                              "single [db:6379] : db0",
		" REDIS://:p%40ss@db:7000/2\n":                            "single [db:7000] :p@ss db2",
		"redis://app:p@ss@[::1]":                                  "single [[::1]:6379] app:p@ss db0",
		"rediss://app:pass@db/":                                   "single [db:6379] app:pass db0 TLS",
		"unix:///run/redis.sock?db=3":                             "single [/run/redis.sock] : db3",
		"unix://app:pass@/run/redis.sock":                         "single [/run/redis.sock] app:pass db0",
		"redis+sentinel://a,b:5000, c/jobs":                       "sentinel [a:26379 b:5000 c:26379] : db0 jobs :",
		"redis+sentinel://a/jobs/":                                "sentinel [a:26379] : db0 jobs :",
		"redis+cluster://a,[fd00::1]:7000":                        "cluster [a:6379 [fd00::1]:7000] : db0",
		"rediss+cluster://app:pass@a:7000,b:7001/":                "cluster [a:7000 b:7001] app:pass db0 TLS",
		"rediss+sentinel://:pass@a/jobs/4?" + sentinelCredentials: "sentinel [a:26379] :pass db4 TLS jobs eye:s&t",
	} {
		target, err := parseTarget(address, nil)
		if err != nil {
			t.Errorf("%q: %v", address, err)
			continue
		}
		got := fmt.Sprintf("%s %v %s:%s db%d", target.topology, target.addresses, target.options.Username, target.options.Password, target.options.DB)
		if target.options.TLSConfig != nil {
			got += " TLS"
		}
		if target.topology == sentinel {
			got += fmt.Sprintf(" %s %s:%s", target.master, target.seedOptions.Username, target.seedOptions.Password)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", address, got, want)
		}
	}
}

const sentinelCredentials = "sentinel_username=eye&sentinel_password=s%26t"

func TestURL_AMalformedOneIsExplainedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"":                                          "must start with",
		"db:6379":                                   "must start with",
		":hunter2@db":                               "must start with",
		"http://:hunter2@db":                        "must start with",
		"redis+ring://:hunter2@db":                  "must start with",
		"unix+cluster:///run/redis.sock":            "must start with",
		"redis://u:hunter2/x@db":                    "percent-encode",
		"redis://u:hunter2?x@db":                    "percent-encode",
		"redis://u:x#hunter2@db":                    "percent-encode",
		"redis://u:hunter2%@db":                     "percent-encode",
		"redis://u:hunter2":                         "HOST:PORT",
		"redis://:hunter2@db:70000":                 "above 65535",
		"redis://:hunter2@a,b":                      "several servers need",
		"redis://:hunter2@db/jobs":                  "database number",
		"redis://db?sentinel_password=hunter2":      "sentinel_password",
		"redis+sentinel://:hunter2@a,b":             "lacks the name",
		"redis+sentinel://a,,b/jobs":                "HOST:PORT",
		"redis+sentinel://a/m?" + unencodedPassword: "percent-encode",
		"redis+sentinel://a/m?password=hunter2":     "password",
		"redis+cluster://:hunter2@a/1":              "only database 0",
		"redis+cluster://":                          "HOST:PORT",
	} {
		_, err := parseTarget(address, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want an error with %q", address, err, want)
		}
	}
	_, err := parseTarget("redis://db", &tls.Config{})
	if err == nil || !strings.Contains(err.Error(), "rediss") {
		t.Errorf("certificates without TLS: got %v, want an error that names rediss", err)
	}
}

const unencodedPassword = "sentinel_password=x&hunter2"
