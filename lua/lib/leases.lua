-- Gives out leases. Whatever chose a job, this decides whether it starts.
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local LeaseBatches = require('lease_batches')
local Move = require('move')
local Queues = require('queues')
local Rate = require('rate')
local Record = require('record')
local Redis = require('redis')
local Saved = require('saved')
local Selection = require('selection')
local Shard = require('shard')
local Tenants = require('tenants')

local Leases = {}

local budget = 2097152 -- bytes that the claims of one script may still have, in all

-- A claim is one request for leases:
--   token     makes a repeat get the same leases
--   worker    the name to record
--   length    of each lease, in milliseconds, as text
--   bytes     how much more its reply can carry; the first job always fits, within the budget
--   batches   the jobs that it has so far, and count how many those are
--   together  is set when its jobs will all start as the reply comes
function Leases.claim(token, worker, length, bytes)
  return {token = token, worker = worker, length = length, bytes = bytes, batches = {}, count = 0, has = {}}
end

-- valid reports whether a header is under a lease. That ends at its deadline, swept or not.
function Leases.valid(header)
  return header.state == 'running' and tonumber(header.deadline) > Clock.now
end

-- find returns, for each lease, its job if it is valid, or else false.
function Leases.find(leases)
  local ids = {}
  for i = 1, #leases do
    ids[i] = LeaseBatches.jobOf(leases[i])
  end
  local jobs = Jobs.load(ids)
  for i, job in ipairs(jobs) do
    jobs[i] = job and job.lease == leases[i] and Leases.valid(job.header) and job
  end
  return jobs
end

-- deadline returns the end of a lease of this length from an instant, which the job's timeout caps.
function Leases.deadline(header, startedAt, from, length)
  local timeout = Record.timeout(header)
  return timeout > 0 and math.min(from + length, startedAt + timeout) or from + length
end

local renewed = {}

-- renew makes a job's valid lease last for a length from now, or as long as before. It returns the time left.
function Leases.renew(job, length)
  local header, leaseBatch = job.header, LeaseBatches.get(job.header.leaseBatch)
  length = length or tonumber(header.length)
  local deadline = Leases.deadline(header, tonumber(header.startedAt), Clock.now, length)
  local name = header.encoded .. length
  renewed[name] = renewed[name] or Record.with(header, {deadline = Clock.text(deadline), length = Clock.text(length)})
  Jobs.save({job}, renewed[name])
  LeaseBatches.setDeadline(leaseBatch, math.min(leaseBatch.deadline, deadline))
  return deadline - Clock.now
end

-- weight returns the most that one job adds to a reply.
local function weight(header)
  local history = (tonumber(header.errorBytes) or 0) + (tonumber(header.savedBytes) or 0)
  return ((tonumber(header.kilobytes) or 0) + 1) * 1024 + history + #header.lane + 200
end

local function add(claim, batch)
  local bytes = #batch * weight(batch[1].header)
  claim.bytes = claim.bytes - bytes
  budget = budget - bytes
  claim.batches[#claim.batches + 1] = batch
  claim.count = claim.count + #batch
end

-- addIfRepeat adds a job to a claim if an earlier copy of the claim leased it.
function Leases.addIfRepeat(claim, job)
  local leased = job and job.header.holder == claim.token and Leases.valid(job.header)
  if leased and not claim.has[job.header] and not claim.has[job] then
    claim.has[job] = true
    add(claim, {job})
  end
end

-- spendRates returns how long after now the rates let a job start, and spends that start. It
-- returns nil if that is too far off. An HTTP reply waits for its first job and for no other.
local function spendRates(claim, tenant, queue)
  local own, shared = tenant.limits.rate, queue.limit
  local start = math.max(own and Rate.earliest(own, tenant) or 0, shared and Rate.earliest(shared, queue) or 0)
  if start > Clock.fine + (claim.together and claim.count > 0 and 0 or Rate.LEAD)
    or (shared and Queues.reservedStarts(queue, start) <= 0) then
    return nil
  end
  if own then
    Rate.spend(own, tenant, start)
  end
  if shared then
    Rate.spend(shared, queue, start)
    queue.missed = 0
  end
  return start - Clock.fine
end

local function slice(batch, first, last)
  local part = first == 1 and last == #batch and batch or {unpack(batch, first, last)}
  part.picked = true
  return part
end

local function start(claim, batch, delay)
  local header = batch[1].header
  local startedAt = delay > 0 and Clock.EPOCH + math.floor(Clock.fine + delay) or Clock.now
  local allocate, slot = Shard.allocate, Shard.number
  for i = 1, #batch do
    batch[i].lease = allocate(slot)
  end
  Move.to(batch, 'running', {
    attempts = Clock.text(tonumber(header.attempts) + 1), leaseBatch = batch[1].lease, holder = claim.token,
    worker = claim.worker, startedAt = Clock.text(startedAt), length = claim.length,
    deadline = Clock.text(Leases.deadline(header, startedAt, startedAt, tonumber(claim.length))),
  })
  batch.delay = math.ceil(delay * 1000)
  claim.has[batch[1].header] = true
  add(claim, batch)
end

-- decide starts as many of a batch's jobs as the limits allow, or expires them all. It returns how many.
local function decide(claim, batch, lane)
  local header, tenant, queue = batch[1].header, lane.tenant, lane.queue
  if header.expiresAt ~= '' and tonumber(header.expiresAt) < Clock.now then
    Move.to(slice(batch, 1, #batch), 'expired', {})
    return #batch
  end
  local fit = math.max(math.floor(math.min(claim.bytes, budget) / weight(header)), claim.count == 0 and 1 or 0)
  fit = budget > 0 and fit or 0
  local n = queue.paused == 1 and 0 or math.max(0, math.min(#batch, fit, (Tenants.slots(tenant, queue.name))))
  if n > 0 and (tenant.limits.rate or queue.limit) then
    for i = 1, n do
      local delay = spendRates(claim, tenant, queue)
      if not delay then
        n = i - 1
        break
      end
      start(claim, slice(batch, i, i), delay)
    end
  elseif n > 0 then
    start(claim, slice(batch, 1, n), 0)
  end
  if n > 0 and tenant.reservedFor == queue.name then
    tenant.reservedFor = ''
    tenant.reservedUntil = 0
  end
  return n
end

-- resolve decides the fate of some jobs that were picked from their lane. batches has those that have not
-- changed since. They start, if there is a claim and nothing stands in the way. The others go back
-- to the lane, which is refunded their virtual time. The lane must be marked as changed.
function Leases.resolve(claim, batches, picked, lane, contenders)
  local decided = 0
  for _, batch in ipairs(batches) do
    local n = claim and decide(claim, batch, lane) or 0
    if n < #batch then
      Move.enqueue(slice(batch, n + 1, #batch), lane)
    end
    decided = decided + n
  end
  lane.tenant.dirty = true
  lane.out = lane.out - decided
  lane.queue.out = lane.queue.out - decided
  if decided < picked then
    Selection.charge(lane, contenders, decided - picked)
  end
end

-- describe returns, for each batch: its header; the microseconds until it may start; its ids and its
-- leases, joined; and lists of its bodies, its payloads and, if it has any, its errors and what it saved.
function Leases.describe(batches)
  local reply = {}
  for k, batch in ipairs(batches) do
    local header, ids, leases, bodies, saved = batch[1].header, Jobs.ids(batch), {}, {}, nil
    for i = 1, #batch do
      leases[i] = batch[i].lease
      bodies[i] = batch[i].body
    end
    for i = 1, header.savedBytes ~= '' and #batch or 0 do
      saved = saved or {}
      saved[i] = Saved.read(batch[i])
    end
    reply[k] = {
      header.encoded, batch.delay or 0, table.concat(ids), table.concat(leases), bodies,
      Redis.many('HMGET', Keys.payloads, ids), header.errorBytes ~= '' and Redis.many('HMGET', Keys.errors, ids) or {},
      saved,
    }
  end
  return reply
end

return Leases
