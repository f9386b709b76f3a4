-- Makes a small write, so that a WAIT on the same connection has something to wait for.

-- A full Redis judges a script by its first write, and always allows a removal.
redis.call('HDEL', KEYS[1], '')
return redis.call('HSET', KEYS[1], 'mark', '')
