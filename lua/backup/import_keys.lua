-- Stores the idempotency keys that an export has as merged into unique jobs.
--
-- Arguments: a list of: the job id, its tenant, the tenant and key, and the digest.
-- Reply: for each: '+' stored, '=' it is here already, 'k' and the other job that has it, or 'm' if its job is missing.
local Args = require('args')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')
local Uniques = require('uniques')

Redis.refuseWhenFull = true

local owners = {}
local answers = Args.list(function()
  local id, tenant, key, digest = Args.take(4)
  local job, owner = Jobs.get(id), owners[key] or redis.call('HGET', Keys.keys, key)
  if owner then
    return owner == id .. digest and '=' or 'k' .. string.sub(owner, 1, Shard.WIDTH)
  elseif not job or Lanes.get(job.header.lane).tenant.name ~= tenant or Record.details(job).unique == '' then
    return 'm'
  end
  owners[key] = id .. digest
  Redis.write('HSET', Keys.keys, key, owners[key])
  Uniques.noteKey(id, key)
  return '+'
end)
Redis.flush()
return answers
