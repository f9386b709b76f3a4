package codec

import (
	"strconv"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/layout"
)

// DefaultsName stands for the tenant defaults, where the name of a tenant or a queue may go.
const DefaultsName = ""

// EncodeChange returns a change of settings, as lua/lib/settings.lua applies it.
func EncodeChange(c job.TenantChange) string {
	return layout.Encode(&layout.Settings{
		Paused: encodeSetting(c.Paused, formatBool), Rate: encodeSetting(c.Rate, formatRate), Burst: encodeSetting(c.Burst, strconv.Itoa),
		MaxRunning: encodeSetting(c.MaxRunning, strconv.Itoa), MaxWaiting: encodeSetting(c.MaxWaiting, strconv.Itoa),
		Weight: encodeSetting(c.Weight, strconv.Itoa),
	})
}

func encodeSetting[T any](setting job.Setting[T], format func(T) string) string {
	if setting.IsZero() {
		return ""
	}
	if value, given := setting.Value(); given {
		return format(value)
	}
	return layout.ClearSetting
}

func formatBool(b bool) string {
	if b {
		return "1"
	}
	return "0"
}

// formatRate writes no exponent, which miniredis's Lua cannot read.
func formatRate(rate float64) string { return strconv.FormatFloat(rate, 'f', -1, 64) }
