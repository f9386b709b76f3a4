-- Reads tokens in the order that they were stored.
--
-- Arguments: the number of the last one already read, and the most to read.
-- Reply: the epoch, and then for each token: its number, name and row.
local Args = require('args')
local Keys = require('keys')
local Redis = require('redis')
local Tokens = require('tokens')

local after, limit = Args.take(2)
local found = redis.call('ZRANGE', Keys.tokenOrder, '(' .. after, '+inf', 'BYSCORE', 'LIMIT', 0, limit, 'WITHSCORES')
local names = {}
local numbers = {}
for i = 1, #found, 2 do
  table.insert(names, found[i])
  table.insert(numbers, tonumber(found[i + 1]))
end

local epoch = redis.call('HGET', Keys.tokens, Tokens.EPOCH) or ''
local rows = Redis.many('HMGET', Keys.tokens, names)
local reply = {epoch}
for i, name in ipairs(names) do
  table.insert(reply, {numbers[i], name, rows[i]})
end
return reply
