package dashboard

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/api/job"
)

const day = 24 * time.Hour

// count writes a whole number, of any type, with its thousands apart.
func count(n any) string {
	if pointer, is := n.(*int); is {
		n = *pointer
	}
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural(n any, noun string) string {
	if count(n) != "1" {
		noun += "s"
	}
	return count(n) + " " + noun
}

// number writes a setting so that reading it back gives the same value.
func number(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// percent rounds down, so that only what is complete shows 100%.
func percent(part float64) string { return fmt.Sprintf("%.0f%%", math.Floor(100*part+1e-9)) }

// length writes a job.Duration, or a number of seconds.
func length(of any) string {
	switch d := of.(type) {
	case float64:
		return lasting(time.Duration(d * float64(time.Second)))
	case *job.Duration:
		return lasting(time.Duration(*d))
	default:
		return lasting(time.Duration(of.(job.Duration)))
	}
}

// lasting writes a duration in its two largest units.
func lasting(d time.Duration) string {
	two := func(large, small time.Duration, names ...string) string {
		if d%large < small {
			return fmt.Sprintf("%d%s", d/large, names[0])
		}
		return fmt.Sprintf("%d%s %d%s", d/large, names[0], d%large/small, names[1])
	}
	switch {
	case d >= day:
		return two(day, time.Hour, "d", "h")
	case d >= time.Hour:
		return two(time.Hour, time.Minute, "h", "m")
	case d >= time.Minute:
		return two(time.Minute, time.Second, "m", "s")
	case d >= 10*time.Second:
		return d.Truncate(time.Second).String()
	case d >= time.Second:
		return d.Truncate(100 * time.Millisecond).String()
	}
	return d.Truncate(time.Millisecond).String()
}

// gist returns the line of an error that a list has room for: the first, or a Python traceback's last.
func gist(text string) string {
	const most = 240
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "Traceback ") {
		text = text[strings.LastIndexByte(text, '\n')+1:]
	}
	text, _, _ = strings.Cut(text, "\n")
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

func lastFailure(failures []job.Failure) (last job.Failure) {
	if len(failures) > 0 {
		last = failures[len(failures)-1]
	}
	return last
}
