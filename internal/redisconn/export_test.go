package redisconn

// StartPause is how long Open waits between tries.
const StartPause = startPause

// HashSlots returns the cluster's slot for the hash tag of each shard that there can be.
func HashSlots() map[string]int64 {
	slots := map[string]int64{}
	for _, tag := range hashTags {
		slots[tag] = hashSlot(tag)
	}
	return slots
}
