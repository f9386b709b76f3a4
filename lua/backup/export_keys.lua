-- Reads the idempotency keys that were merged into a job.
--
-- Arguments: the job id, how many to pass over, and the most to read.
-- Reply: for each, its name, and its digest if it is still the job's.
local Args = require('args')
local KeyIndex = require('key_index')
local Redis = require('redis')
local Uniques = require('uniques')

local id, from, limit = Args.text(), Args.number(), Args.number()
local names = redis.call('LRANGE', Uniques.mergedKey(id), from, from + limit - 1)
KeyIndex.load(names)
local reply = {}
for i, name in ipairs(names) do
  local owner, digest = KeyIndex.get(name)
  reply[i] = Redis.named({name = name, digest = owner == id and digest})
end
return reply
