-- Finds the jobs that an idempotency key made in some tenants.
--
-- Arguments: the tenant to go on after, or ''; and the key, as it follows a tenant's name.
-- Reply: the last tenant looked at, or '' at the end; and the job ids, joined.
local Args = require('args')
local Keys = require('keys')
local Redis = require('redis')
local Shard = require('shard')

local LIMIT = 1000

local after, key = Args.take(2)
local tenants = redis.call('ZRANGE', Keys.tenantNames, '(' .. after, '+', 'BYLEX', 'LIMIT', 0, LIMIT)
local names, ids = {}, {}
for i, tenant in ipairs(tenants) do
  names[i] = tenant .. key
end
for i, owner in ipairs(Redis.many('HMGET', Keys.keys, names)) do
  ids[i] = string.sub(owner or '', 1, Shard.WIDTH)
end
return {tenants[LIMIT] or '', table.concat(ids)}
