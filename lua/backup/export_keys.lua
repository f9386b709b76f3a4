-- Reads the idempotency keys that were merged into a job.
--
-- Arguments: the job id, how many to pass over, and the most to read.
-- Reply: for each, its tenant and key, and what it holds.
local Args = require('args')
local Keys = require('keys')
local Redis = require('redis')

local id, from, limit = Args.text(), Args.number(), Args.number()
local keys = redis.call('LRANGE', Keys.merged(id), from, from + limit - 1)
for i, owner in ipairs(Redis.many('HMGET', Keys.keys, keys)) do
  keys[i] = {keys[i], owner or ''}
end
return keys
