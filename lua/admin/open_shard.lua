-- Makes a new shard, with its format and the number of shards, and raises the count of the
-- most servers that the shard has had.
--
-- Arguments: a number of servers.
local Args = require('args')
local Redis = require('redis')

local shardCount = ARGV[2]
local servers = Args.text()
local recordedFormat, recordedServers = unpack(redis.call('HMGET', KEYS[1], 'format', 'servers'))

-- A full Redis judges a script by its first write, and always allows a removal.
redis.call('HDEL', KEYS[1], '')
if not recordedFormat then
  redis.call('HSET', KEYS[1], 'format', Layout.Format, 'shards', shardCount)
  redis.call('HSETNX', Redis.prefix .. Layout.KeyRows, Layout.RowShard, '')
end
if tonumber(servers) > tonumber(recordedServers or 1) then
  redis.call('HSET', KEYS[1], 'servers', servers)
end
return 'ok'
