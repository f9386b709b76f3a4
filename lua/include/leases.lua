-- Grants leases. Whatever chose a job, this decides whether it starts.
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local Move = require('move')
local Rate = require('rate')
local Record = require('record')
local Redis = require('redis')
local Selection = require('selection')
local Shard = require('shard')
local Tenants = require('tenants')

local Leases = {}

local OVERHEAD = 256 -- the most that a reply adds to a job's own bytes

-- A claim is one request for leases:
--   token    makes a repeat get the same leases
--   worker   the name to record
--   length   of each lease, in milliseconds, as text
--   bytes    how much more its reply can carry; the first job always fits
--   granted  the jobs so far
--   together is set when its jobs will all start as the reply comes
function Leases.claim(token, worker, length, bytes)
  return {token = token, worker = worker, length = length, bytes = bytes, granted = {}}
end

-- holds reports whether a job is running under this lease. It ends at its deadline, swept or not.
function Leases.holds(job, lease)
  return job and job.state == 'running' and job.lease == lease and tonumber(job.deadline) > Clock.now
end

-- enter makes a running job's lease findable by its number. length is text.
function Leases.enter(job, length)
  Redis.write('HSET', Keys.leases, job.lease, job.id .. length)
end

-- find returns, for each lease, its {job, length} if it is valid, or else false.
function Leases.find(leases)
  local found, ids = Redis.many('HMGET', Keys.leases, leases), {}
  for i = 1, #leases do
    ids[i] = string.sub(found[i] or '', 1, Shard.WIDTH)
  end
  Jobs.load(ids)
  for i = 1, #leases do
    local job = Jobs.get(ids[i])
    found[i] = Leases.holds(job, leases[i]) and {job = job, length = tonumber(string.sub(found[i], Shard.WIDTH + 1))}
  end
  return found
end

-- deadline returns the end of a lease of this length from an instant, which the job's timeout caps.
function Leases.deadline(job, startedAt, from, length)
  local timeout = Record.timeout(job)
  return timeout > 0 and math.min(from + length, startedAt + timeout) or from + length
end

local function weight(job)
  return #job.details + #job.lane + tonumber(job.size) + (tonumber(job.errorBytes) or 0) + OVERHEAD
end

local function add(claim, job, bytes)
  claim.bytes = claim.bytes - bytes
  claim.granted[#claim.granted + 1] = job
end

-- recall adds a job to a claim if an earlier copy of the claim was granted it.
function Leases.recall(claim, job)
  local again = job and job.holder == claim.token and Leases.holds(job, job.lease)
  if again then
    add(claim, job, weight(job))
  end
  return again
end

-- spendRates returns how long after now the rates let a job start, and spends that start. It
-- returns nil if that is too far off. An HTTP reply waits for its first job and for no other.
local function spendRates(claim, tenant, queue)
  local own, shared = tenant.limits.rate, queue.limit
  local start = math.max(own and Rate.earliest(own, tenant) or 0, shared and Rate.earliest(shared, queue) or 0)
  if start > Clock.fine + (claim.together and #claim.granted > 0 and 0 or Rate.LEAD) then
    return nil
  end
  if own then
    Rate.spend(own, tenant, start)
  end
  if shared then
    Rate.spend(shared, queue, start)
  end
  return start - Clock.fine
end

local lastDeadline, lastDeadlineText

local function start(claim, job, delay)
  local startedAt = Clock.now
  job.startedAt = Clock.nowText
  if delay > 0 then
    job.delay = math.ceil(delay * 1000)
    startedAt = Clock.EPOCH + math.floor(Clock.fine + delay)
    job.startedAt = Clock.text(startedAt)
  end
  local deadline = Leases.deadline(job, startedAt, startedAt, tonumber(claim.length))
  if deadline ~= lastDeadline then
    lastDeadline = deadline
    lastDeadlineText = Clock.text(deadline)
  end
  job.deadline = lastDeadlineText
  job.lease = Shard.allocate(Shard.number)
  job.holder = claim.token
  job.worker = claim.worker
  job.attempts = job.attempts == '0' and '1' or Clock.text(tonumber(job.attempts) + 1)
  Leases.enter(job, claim.length)
  Move.to(job, 'running')
end

-- decide starts or expires a job, or returns false to leave it waiting.
local function decide(claim, job, lane)
  local tenant, queue = lane.tenant, lane.queue
  if job.expiresAt ~= '' and tonumber(job.expiresAt) < Clock.now then
    Move.to(job, 'expired')
    return true
  end
  local bytes = weight(job)
  if tonumber(job.runAt) > Clock.now or queue.paused == 1 or Tenants.slots(tenant, queue.name) <= 0
    or (bytes > claim.bytes and #claim.granted > 0) then
    return false
  end
  local delay = 0
  if tenant.limits.rate or queue.limit then
    delay = spendRates(claim, tenant, queue)
  end
  if not delay then
    return false
  end
  if tenant.owed == queue.name then
    tenant.owed = ''
    tenant.owedUntil = 0
  end
  start(claim, job, delay)
  add(claim, job, bytes)
  return true
end

-- settle ends the time that a job was out of its lane. It starts, if there is a claim and nothing
-- stands in the way. Otherwise it regains its place, and its lane the turn. job is false if the
-- job has changed since it was picked. The lane must be marked as changed.
function Leases.settle(claim, job, lane, rivals)
  lane.tenant.loosened = true
  if job then
    job.picked = true
    if claim and decide(claim, job, lane) then
      lane.out = lane.out - 1
      lane.queue.out = lane.queue.out - 1
      return
    end
    job.picked = false
    Move.enqueue(job, lane)
  end
  Selection.charge(lane, rivals, -1)
end

-- describe returns, for each job: its id, record, payload and errors, and the microseconds
-- until it may start.
function Leases.describe(jobs)
  local ids, reply = {}, {}
  for i = 1, #jobs do
    ids[i] = jobs[i].id
  end
  local payloads = Redis.many('HMGET', Keys.payloads, ids)
  for i = 1, #jobs do
    local job, at = jobs[i], (i - 1) * 5
    reply[at + 1] = job.id
    reply[at + 2] = Record.encode(job)
    reply[at + 3] = payloads[i]
    reply[at + 4] = job.errorBytes ~= '' and redis.call('HGET', Keys.errors, job.id) or ''
    reply[at + 5] = job.delay or 0
  end
  return reply
end

return Leases
