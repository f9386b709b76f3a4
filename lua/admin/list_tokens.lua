-- Reads tokens in the order that they were stored.
--
-- Arguments: the number of the last one already read, and the most to read.
-- Reply: epoch; and tokens, each with its number, name and row.
local Args = require('args')
local Redis = require('redis')
local Tokens = require('tokens')

local after, limit = Args.take(2)
local found = redis.call('ZRANGE', Tokens.ORDER, '(' .. after, '+inf', 'BYSCORE', 'LIMIT', 0, limit, 'WITHSCORES')
local names = {}
local numbers = {}
for i = 1, #found, 2 do
  table.insert(names, found[i])
  table.insert(numbers, tonumber(found[i + 1]))
end

local epoch = redis.call('HGET', Tokens.KEY, Tokens.EPOCH) or ''
local rows = Redis.many('HMGET', Tokens.KEY, names)
local tokens = {}
for i, name in ipairs(names) do
  tokens[i] = Redis.named({number = numbers[i], name = name, row = rows[i]})
end
return Redis.named({epoch = epoch, tokens = tokens})
