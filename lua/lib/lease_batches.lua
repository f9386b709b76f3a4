-- A lease batch is jobs that were leased together, under consecutive numbers, and is named by the first
-- number. It stands for them all in the expirations, and finds a job by its lease's number.
local Expirations = require('expirations')
local Rows = require('rows')
local Shard = require('shard')

local MOST = 250

local LeaseBatches = Rows.define({
  letter = Layout.RowLeaseBatch, decode = Layout.decodeLeaseBatch, encode = Layout.encodeLeaseBatch, listed = true,
  keep = function(batch) return batch.running > 0 end,
})

local filling, ids, last -- the batch that new leases join, its jobs, and the number of its last lease
local ended = {} -- how many leases have ended, by batch

local function close()
  if filling then
    filling.running = #ids
    filling.ids = table.concat(ids)
    filling = nil
  end
end

-- add returns a new lease for a job, and its batch. The caller tells the batch of its deadline.
function LeaseBatches.add(id)
  local lease, number = Shard.allocate(Shard.number)
  if not filling or number ~= last + 1 or #ids == MOST then
    close()
    filling = Rows.touch(LeaseBatches.create(lease))
    ids = {}
  end
  ids[#ids + 1] = id
  last = number
  return lease, filling
end

function LeaseBatches.setDeadline(batch, deadline)
  Rows.touch(batch).deadline = deadline
  Expirations.set(Expirations.LEASE_BATCH, batch.name, deadline)
end

-- watch has the sweeper look at a batch no later than the deadline of one of its leases.
function LeaseBatches.watch(batch, deadline)
  if batch.deadline == 0 or deadline < batch.deadline then
    LeaseBatches.setDeadline(batch, deadline)
  end
end

-- restore gives a running job, whose status names its own lease as its batch, that batch.
function LeaseBatches.restore(job)
  local batch = LeaseBatches.get(job.lease)
  batch.running = 1
  batch.ids = job.id
  LeaseBatches.setDeadline(batch, job.status.deadline)
end

-- leave records that one of a batch's leases has ended.
function LeaseBatches.leave(name)
  ended[name] = (ended[name] or 0) + 1
end

-- jobOf returns the id of the only job that a lease can be for, or ''.
function LeaseBatches.jobOf(lease)
  local name = Rows.names(LeaseBatches, '-', '[' .. lease, 1, true)[1]
  local place = name and Shard.numberOf(lease) - Shard.numberOf(name)
  if not place or place >= MOST then
    return ''
  end
  return string.sub(LeaseBatches.get(name).ids, place * Layout.IDWidth + 1, (place + 1) * Layout.IDWidth)
end

function LeaseBatches.commit()
  close()
  for name in pairs(ended) do
    LeaseBatches.want(name)
  end
  for name, count in pairs(ended) do
    local batch = Rows.touch(LeaseBatches.get(name))
    batch.running = batch.running - count
    if batch.running <= 0 then
      Expirations.clear(Expirations.LEASE_BATCH, name)
    end
  end
  ended = {}
end

return LeaseBatches
