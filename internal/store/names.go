package store

import (
	"encoding/json"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/ninesharp/ninesharp/api/job"
)

// slots is the most shards there can be. A tenant belongs to one slot for good, and the ids of
// its jobs carry that slot, so they stay valid under any number of shards.
const slots = 32

// hashTags place the shards evenly round a Redis Cluster's ring, however many of them are used.
var hashTags = [slots]string{
	"0aa", "1bp", "2da", "3fb", "4ba", "5ap", "6fs", "7dp",
	"8dq", "9fr", "10db", "11fa", "12fc", "13dd", "14fp", "15ds",
	"16fs", "17dp", "18ac", "19br", "20fq", "21dr", "22bc", "23ar",
	"24fp", "25ds", "26bb", "27as", "28bs", "29ab", "30fb", "31da",
}

func slotOf(tenant string) int { return int(crc32.ChecksumIEEE([]byte(tenant)) % slots) }

// shardOf returns the shard of a job id, a lease number or a generation.
func (s *Store) shardOf(number int64) *Shard {
	return s.shards[int(number&(slots-1))%len(s.shards)]
}

func (s *Store) shardOfTenant(tenant string) *Shard { return s.shardOf(int64(slotOf(tenant))) }

// numberWidth is how many hexadecimal digits the scripts spell a number in.
const numberWidth = 14

// appendNumber spells a number for the scripts. One that they cannot have given out becomes 0,
// which names nothing.
func appendNumber(b []byte, n int64) []byte {
	if n>>53 != 0 {
		n = 0
	}
	for shift := (numberWidth - 1) * 4; shift >= 0; shift -= 4 {
		b = append(b, "0123456789abcdef"[n>>shift&15])
	}
	return b
}

func spell(n int64) string { return string(appendNumber(make([]byte, 0, numberWidth), n)) }

func parseNumber(text string) int64 {
	n, _ := strconv.ParseInt(text, 16, 64)
	return n
}

// numberAt returns one of the numbers that are joined in text.
func numberAt(joined string, i int) int64 { return parseNumber(joined[i*numberWidth:][:numberWidth]) }

// joint separates the names within a name. No name has a control character.
const joint = "\x1f"

func laneName(tenant, queue string, priority job.Priority) string {
	return tenant + joint + queue + joint + string(priority[:1])
}

func parseLane(lane string) (tenant, queue string, priority job.Priority) {
	tenant, rest, _ := strings.Cut(lane, joint)
	queue, letter, _ := strings.Cut(rest, joint)
	switch letter {
	case "h":
		return tenant, queue, job.High
	case "l":
		return tenant, queue, job.Low
	}
	return tenant, queue, job.Normal
}

func keyName(tenant, key string) string { return tenant + joint + quote(key) }

// quote spells text as a JSON string with no tab or line break in it. Keys are looked up by
// this spelling, so it is fixed here rather than left to a library.
func quote(text string) string {
	b := append(make([]byte, 0, len(text)+2), '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ':
			b = append(b, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		default:
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}

func unquote(quoted string) string {
	if len(quoted) < 2 {
		return ""
	}
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // quote wrote it
	return text
}
