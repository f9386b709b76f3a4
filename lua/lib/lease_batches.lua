-- A grant is a run of jobs that were leased together, under consecutive numbers, and is named by the
-- first. It stands for them all in the index of deadlines, and finds a job by its lease's number.
local Keys = require('keys')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local LeaseBatches = Rows.new(Keys.grants, {
  'running', 0,
  'deadline', false, -- none of its leases ends before this
  'ids', '',
})

function LeaseBatches.setDeadline(grant, deadline)
  LeaseBatches.touch(grant).deadline = Redis.schedule(Keys.deadlines, grant.name, grant.deadline, deadline)
end

function LeaseBatches.open(name, ids, deadline)
  local grant = LeaseBatches.create(name)
  grant.running = #ids
  grant.ids = table.concat(ids)
  LeaseBatches.setDeadline(grant, deadline)
end

-- leave records that n of a grant's leases have ended.
function LeaseBatches.leave(name, n)
  local grant = LeaseBatches.touch(LeaseBatches.get(name))
  grant.running = grant.running - n
  if grant.running == 0 then
    LeaseBatches.setDeadline(grant, false)
  end
end

-- jobOf returns the id of the only job that a lease can be for, or ''.
function LeaseBatches.jobOf(lease)
  local name = redis.call('ZRANGE', Keys.grantNames, '[' .. lease, '-', 'BYLEX', 'REV', 'LIMIT', 0, 1)[1]
  local place = name and math.floor((tonumber(lease, 16) - tonumber(name, 16)) / Shard.SLOTS)
  if not place or place > 1000 then
    return ''
  end
  return string.sub(LeaseBatches.get(name).ids, place * Shard.WIDTH + 1, (place + 1) * Shard.WIDTH)
end

function LeaseBatches.commit()
  LeaseBatches.save(function(grant) return grant.running > 0 end, Keys.grantNames)
end

return LeaseBatches
