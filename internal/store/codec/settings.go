package codec

import "github.com/ninesharp/ninesharp/api/job"

// Changes is what lua/lib/settings.lua reads, less the count: columns and their values.
type Changes []any

// Change returns the change to one column: none, a value, or empty text to clear it.
func Change[T int | float64 | bool](column string, setting job.Setting[T]) Changes {
	if setting.IsZero() {
		return nil
	}
	if value, given := setting.Value(); given {
		return Changes{column, value} // go-redis writes a bool as 1 or 0, and a float with no exponent
	}
	return Changes{column, ""}
}

// TenantChanges returns the changes to a tenant's row.
func TenantChanges(c job.TenantChange) []Changes {
	return []Changes{
		Change("maxRunning", c.MaxRunning), Change("rate", c.Rate), Change("burst", c.Burst),
		Change("weight", c.Weight), Change("maxWaiting", c.MaxWaiting), Change("paused", c.Paused),
	}
}

// DefaultsName is the name of the row that holds the tenant defaults.
const DefaultsName = ""
