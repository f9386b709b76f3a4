-- Turns a shard of format 1 into an empty one of this format, with the old data set aside for Go to move.
--
-- Each script of format 1 that changes anything first reads one of the keys below. They are renamed, and a string
-- takes their place for good. So a node of that format, should one come back, fails before it writes.
--
-- Arguments: the prefix of the new names, and a list of those keys.
local Args = require('args')
local Redis = require('redis')

local prefix = Redis.prefix .. Args.text()
local format, oldRow = unpack(redis.call('HMGET', KEYS[1], 'format', 'row'))
if format ~= '1' then
  return 'ok'
end

redis.call('HDEL', KEYS[1], 'row') -- a full Redis judges a script by its first write, and always allows a removal
for _, name in ipairs(Args.list(Args.text)) do
  if redis.call('EXISTS', Redis.prefix .. name) == 1 then
    redis.call('RENAME', Redis.prefix .. name, prefix .. name)
  end
  redis.call('SET', Redis.prefix .. name, 'this data is now in a later format: upgrade ninesharp')
end
local row = Layout.decodeShard('')
row.last = tonumber(string.match(oldRow or '', '^%d+') or 0)
redis.call('HSET', Redis.prefix .. Layout.KeyRows, Layout.RowShard, Layout.encodeShard(row))
redis.call('HSET', KEYS[1], 'format', Layout.Format, Layout.FieldMigrating, '1')
return 'ok'
