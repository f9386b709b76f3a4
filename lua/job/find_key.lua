-- Finds the job that an idempotency key made.
--
-- Arguments: the tenant and key.
-- Reply: the job id, or ''.
local Args = require('args')
local Keys = require('keys')
local Shard = require('shard')

return string.sub(redis.call('HGET', Keys.keys, Args.text()) or '', 1, Shard.WIDTH)
