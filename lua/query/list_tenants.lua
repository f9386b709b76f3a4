-- Reads tenants. Their counts of due jobs should be fresh: see recount_lanes.lua.
--
-- Arguments: a name, and how many tenants to read after it, or 0 to read that one.
-- Reply: defaults; and tenants, each with its name and row.
local Args = require('args')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')
local Tenants = require('tenants')

local name, limit = Args.take(2)
local names = limit == '0' and {name} or Rows.names(Tenants, '(' .. name, '+', limit)

local tenants = {}
for i, tenant in ipairs(Rows.list(Tenants, names)) do
  tenants[i] = Redis.named({name = tenant.name, row = tenant.stored})
end
return Redis.named({defaults = Shard.row().defaults, tenants = tenants})
