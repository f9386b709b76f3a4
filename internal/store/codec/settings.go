package codec

import "github.com/ninesharp/ninesharp/api/job"

// Changes is what lua/lib/settings.lua reads, less the count: columns and their values.
type Changes []any

func Change[T int | float64 | bool](column string, setting job.Setting[T]) Changes {
	if setting.IsZero() {
		return nil
	}
	if value, given := setting.Value(); given {
		return Changes{column, value} // go-redis spells a bool as 1 or 0, and a float with no exponent
	}
	return Changes{column, ""}
}

func TenantChanges(c job.TenantChange) []Changes {
	return []Changes{
		Change("maxRunning", c.MaxRunning), Change("rate", c.Rate), Change("burst", c.Burst),
		Change("weight", c.Weight), Change("maxWaiting", c.MaxWaiting), Change("paused", c.Paused),
	}
}

// DefaultsName is the name of the row that holds the tenant defaults.
const DefaultsName = ""
