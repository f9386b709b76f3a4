-- Deletes tokens. Each is named with its digest, so that a repeat spares a new token of the same name.
--
-- Arguments: a new epoch, and a list of names, each with its digest.
-- Reply: how many it deleted.
local Args = require('args')
local Redis = require('redis')
local Tokens = require('tokens')

local epoch, count = Args.text(), 0
for _ = 1, Args.number() do
  local name, digest = Args.take(2)
  if string.sub(redis.call('HGET', Tokens.rows, name) or '', 1, Tokens.DIGEST) == digest then
    count = count + 1
    Redis.write('HDEL', Tokens.rows, name)
    Redis.write('ZREM', Tokens.order, name)
  end
end
if count == redis.call('ZCARD', Tokens.order) then
  Redis.write('HDEL', Tokens.rows, Tokens.EPOCH)
elseif count > 0 then
  Redis.write('HSET', Tokens.rows, Tokens.EPOCH, epoch)
end
Redis.flush()
return count
