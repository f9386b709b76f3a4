package api

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/cron"
	"github.com/ninesharp/ninesharp/internal/store"
)

// withRemarks returns a schedule with what in it may not be what its author meant.
func withRemarks(s job.Schedule) job.Schedule {
	s.Remarks = cron.Remarks(s.Rule)
	s.Remarks = remarkOnName(s.Remarks, "name", s.Name)
	s.Remarks = remarkOnName(s.Remarks, "tenant", s.Tenant)
	s.Remarks = remarkOnName(s.Remarks, "owner", s.Owner)
	s.Remarks = remarkOnName(s.Remarks, "kind", s.Job.Kind)
	return s
}

// remarksOnJob returns what in a new job may not be what its producer meant.
func remarksOnJob(sub *store.Submission) []string {
	remarks := remarkOnName(nil, "tenant", sub.Tenant)
	remarks = remarkOnName(remarks, "kind", sub.Kind)
	return remarkOnName(remarks, "serial name", sub.Serial)
}

// remarkOnName adds a remark for a name that looks like another. It is not refused, since a name may be any text.
func remarkOnName(remarks []string, what, name string) []string {
	seen := strings.TrimFunc(name, func(r rune) bool { return unicode.IsSpace(r) || (r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)) })
	if seen == name {
		return remarks
	}
	return append(remarks, fmt.Sprintf("The %s %q starts or ends with a space or an invisible character, so it is not the same as %q.", what, name, seen))
}
