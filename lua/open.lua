-- Records the format and the number of shards at first start.
--
-- Arguments: the format version.
-- Reply: the recorded format and number of shards.
local Args = require('args')
local Keys = require('keys')

if redis.call('HEXISTS', Keys.shard, 'format') == 0 then
  redis.call('HSET', Keys.shard, 'format', Args.text(), 'shards', ARGV[2])
end
return redis.call('HMGET', Keys.shard, 'format', 'shards')
