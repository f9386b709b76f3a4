-- Records the format and the number of shards if they are missing, and raises the count of the
-- most servers that the shard has had.
--
-- Arguments: the format version, and a number of servers.
local Args = require('args')
local Keys = require('keys')

local shardCount = ARGV[2]
local format, servers = Args.take(2)
local recordedFormat, recordedServers = unpack(redis.call('HMGET', Keys.shard, 'format', 'servers'))

-- A full Redis judges a script by its first write, and always allows a removal.
redis.call('HDEL', Keys.shard, '')
if not recordedFormat then
  redis.call('HSET', Keys.shard, 'format', format, 'shards', shardCount)
end
if tonumber(servers) > tonumber(recordedServers or 1) then
  redis.call('HSET', Keys.shard, 'servers', servers)
end
return 'ok'
