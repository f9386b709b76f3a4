-- A lease batch is jobs that were leased together, under consecutive numbers, and is named by the first
-- number. It stands for them all in the index of deadlines, and finds a job by its lease's number.
local Keys = require('keys')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local LeaseBatches = Rows.new(Keys.leaseBatches, {
  'running', 0,
  'deadline', false, -- none of its leases ends before this
  'ids', '',
})

function LeaseBatches.setDeadline(batch, deadline)
  LeaseBatches.touch(batch).deadline = Redis.schedule(Keys.deadlines, batch.name, batch.deadline, deadline)
end

function LeaseBatches.open(name, ids, deadline)
  local batch = LeaseBatches.create(name)
  batch.running = #ids
  batch.ids = table.concat(ids)
  LeaseBatches.setDeadline(batch, deadline)
end

-- leave records that n of a lease batch's leases have ended.
function LeaseBatches.leave(name, n)
  local batch = LeaseBatches.touch(LeaseBatches.get(name))
  batch.running = batch.running - n
  if batch.running == 0 then
    LeaseBatches.setDeadline(batch, false)
  end
end

-- jobOf returns the id of the only job that a lease can be for, or ''.
function LeaseBatches.jobOf(lease)
  local name = redis.call('ZRANGE', Keys.leaseBatchNames, '[' .. lease, '-', 'BYLEX', 'REV', 'LIMIT', 0, 1)[1]
  local place = name and math.floor((tonumber(lease, 16) - tonumber(name, 16)) / Shard.SLOTS)
  if not place or place > 1000 then
    return ''
  end
  return string.sub(LeaseBatches.get(name).ids, place * Shard.WIDTH + 1, (place + 1) * Shard.WIDTH)
end

function LeaseBatches.commit()
  LeaseBatches.save(function(batch) return batch.running > 0 end, Keys.leaseBatchNames)
end

return LeaseBatches
