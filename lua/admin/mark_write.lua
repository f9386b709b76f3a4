-- Writes something, for a WAIT to follow. The removal goes first so that a full Redis allows it.
redis.call('HDEL', KEYS[1], '')
return redis.call('HSET', KEYS[1], 'mark', '')
