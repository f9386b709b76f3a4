package errortext

import "testing"

func TestFingerprint_IsSharedByErrorsOfOneCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		a, b  string
		alike bool
	}{
		{"order 17 not found", "order 90210 not found", true},
		{`no user "ann" at ann@example.com`, `no user "bo b" at bo@example.org`, true},
		{"dial tcp 10.0.0.1:5432: refused", "dial tcp 10.0.0.2:5432: refused", true},
		{"panic: nil map\n\ngoroutine 7\nmain.a()\n\ta.go:3 +0x1", "panic: nil map\n\ngoroutine 81\nmain.b()\n\tb.go:9 +0x2", true},
		{"KeyError: 'email'", "KeyError: 'price'", false},
		{"KeyError: 'user-17'", "KeyError: 'user-18'", true},
		{"order 404 not found", "order 503 not found", true},
		{"upstream answered 503", "upstream answered 402", false},
		{"order 17: upstream answered 503", "order 18: upstream answered 503", true},
		{"call failed: 503 Service Unavailable", "call failed: 502 Service Unavailable", false},
		{"exit status 1", "exit status 255", false},
		{"timed out\nreading a", "timed out\nwriting b", true},
		{"Traceback:\n  x\nKeyError: 'a'\n", "Traceback:\n  x\nValueError: 'a'\n", false},
		{"can't open the file, won't retry", "can't reach the bank, won't retry", false},
		{"order 17 not found", "order 17 is locked", false},
	} {
		a, b := Fingerprint(c.a), Fingerprint(c.b)
		if alike := a == b; alike != c.alike {
			t.Errorf("%q and %q: got the fingerprints %q and %q, want alike to be %v", c.a, c.b, a, b, c.alike)
		}
	}
}
