-- Records the format and the number of shards if they are missing, and raises the count of the
-- most servers that the shard has had.
--
-- Arguments: the format version, and a number of servers.
local Args = require('args')
local Keys = require('keys')

local format, servers = Args.take(2)
local recorded = redis.call('HMGET', Keys.shard, 'format', 'servers')

redis.call('HDEL', Keys.shard, '') -- so that a full Redis allows the rest
if not recorded[1] then
  redis.call('HSET', Keys.shard, 'format', format, 'shards', ARGV[2])
end
if tonumber(servers) > tonumber(recorded[2] or '1') then
  redis.call('HSET', Keys.shard, 'servers', servers)
end
return 'ok'
