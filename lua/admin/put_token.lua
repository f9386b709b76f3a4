-- Stores a token, unless its name has another. It works on a full Redis, which may need a new worker.
--
-- Arguments: a new epoch, the name, its digest, role and tenant joined, and its creation time or nothing for now.
-- Reply: the row that the name now has.
local Args = require('args')
local Clock = require('clock')
local Redis = require('redis')
local Tokens = require('tokens')

local epoch, name, start, created = Args.take(4)
local row = redis.call('HGET', Tokens.rows, name)
if row then
  return row
end

local last = redis.call('ZRANGE', Tokens.order, -1, -1, 'WITHSCORES')[2]
row = start .. '\31' .. (created ~= '' and created or Clock.nowText)
if not last then
  Redis.write('HSET', Tokens.rows, Tokens.EPOCH, epoch)
end
Redis.write('HSET', Tokens.rows, name, row)
-- By the clock, so that a replica which missed the last write does not give its number out again.
Redis.write('ZADD', Tokens.order, Clock.text(math.max(Clock.now, (last and tonumber(last) or 0) + 1)), name)
Redis.flush()
return row
