-- Reads tokens in the order that they were stored.
--
-- Arguments: the number of the last one already read, and the most to read.
-- Reply: the epoch, and then for each: its number, name and row.
local Args = require('args')
local Redis = require('redis')
local Tokens = require('tokens')

local after, limit = Args.take(2)
local found = redis.call('ZRANGE', Tokens.order, '(' .. after, '+inf', 'BYSCORE', 'LIMIT', 0, limit, 'WITHSCORES')
local names = {}
for i = 1, #found / 2 do
  names[i] = found[2 * i - 1]
end
local reply = {redis.call('HGET', Tokens.rows, Tokens.EPOCH) or ''}
for i, row in ipairs(Redis.many('HMGET', Tokens.rows, names)) do
  reply[i + 1] = {tonumber(found[2 * i]), names[i], row}
end
return reply
