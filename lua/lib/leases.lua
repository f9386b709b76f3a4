-- Grants leases. Whatever chose a job, this decides whether it starts.
local Clock = require('clock')
local LeaseBatches = require('lease_batches')
local Jobs = require('jobs')
local Keys = require('keys')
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
--   runs      the jobs that it has so far, and count how many those are
--   together  is set when its jobs will all start as the reply comes
function Leases.claim(token, worker, length, bytes)
  return {token = token, worker = worker, length = length, bytes = bytes, runs = {}, count = 0, has = {}}
end

-- valid reports whether a head is under a lease. That ends at its deadline, swept or not.
function Leases.valid(head)
  return head.state == 'running' and tonumber(head.deadline) > Clock.now
end

-- find returns, for each lease, its job if it is valid, or else false.
function Leases.find(leases)
  local ids = {}
  for i = 1, #leases do
    ids[i] = LeaseBatches.jobOf(leases[i])
  end
  local jobs = Jobs.load(ids)
  for i, job in ipairs(jobs) do
    jobs[i] = job and job.lease == leases[i] and Leases.valid(job.head) and job
  end
  return jobs
end

-- deadline returns the end of a lease of this length from an instant, which the job's timeout caps.
function Leases.deadline(head, startedAt, from, length)
  local timeout = Record.timeout(head)
  return timeout > 0 and math.min(from + length, startedAt + timeout) or from + length
end

local renewed = {}

-- renew makes a job's valid lease last for a length from now, or as long as before. It returns the time left.
function Leases.renew(job, length)
  local head, grant = job.head, LeaseBatches.get(job.head.grant)
  length = length or tonumber(head.length)
  local deadline = Leases.deadline(head, tonumber(head.startedAt), Clock.now, length)
  local name = head.line .. length
  renewed[name] = renewed[name] or Record.with(head, {deadline = Clock.text(deadline), length = Clock.text(length)})
  Jobs.save({job}, renewed[name])
  LeaseBatches.setDeadline(grant, math.min(grant.deadline, deadline))
  return deadline - Clock.now
end

-- weight returns the most that one job adds to a reply.
local function weight(head)
  local history = (tonumber(head.errorBytes) or 0) + (tonumber(head.savedBytes) or 0)
  return ((tonumber(head.kilobytes) or 0) + 1) * 1024 + history + #head.lane + 200
end

local function add(claim, run)
  local bytes = #run * weight(run[1].head)
  claim.bytes = claim.bytes - bytes
  budget = budget - bytes
  claim.runs[#claim.runs + 1] = run
  claim.count = claim.count + #run
end

-- recall adds a job to a claim if an earlier copy of the claim was granted it.
function Leases.recall(claim, job)
  local granted = job and job.head.holder == claim.token and Leases.valid(job.head)
  if granted and not claim.has[job.head] and not claim.has[job] then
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
    or (shared and Queues.borrowed(queue, start) <= 0) then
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

local function slice(run, first, last)
  local part = first == 1 and last == #run and run or {unpack(run, first, last)}
  part.picked = true
  return part
end

local function start(claim, run, delay)
  local head = run[1].head
  local startedAt = delay > 0 and Clock.EPOCH + math.floor(Clock.fine + delay) or Clock.now
  local allocate, slot = Shard.allocate, Shard.number
  for i = 1, #run do
    run[i].lease = allocate(slot)
  end
  Move.to(run, 'running', {
    attempts = Clock.text(tonumber(head.attempts) + 1), grant = run[1].lease, holder = claim.token,
    worker = claim.worker, startedAt = Clock.text(startedAt), length = claim.length,
    deadline = Clock.text(Leases.deadline(head, startedAt, startedAt, tonumber(claim.length))),
  })
  run.delay = math.ceil(delay * 1000)
  claim.has[run[1].head] = true
  add(claim, run)
end

-- decide starts as many of a run's jobs as the limits allow, or expires them all. It returns how many.
local function decide(claim, run, lane)
  local head, tenant, queue = run[1].head, lane.tenant, lane.queue
  if head.expiresAt ~= '' and tonumber(head.expiresAt) < Clock.now then
    Move.to(slice(run, 1, #run), 'expired', {})
    return #run
  end
  local fit = math.max(math.floor(math.min(claim.bytes, budget) / weight(head)), claim.count == 0 and 1 or 0)
  fit = budget > 0 and fit or 0
  local n = queue.paused == 1 and 0 or math.max(0, math.min(#run, fit, (Tenants.slots(tenant, queue.name))))
  if n > 0 and (tenant.limits.rate or queue.limit) then
    for i = 1, n do
      local delay = spendRates(claim, tenant, queue)
      if not delay then
        n = i - 1
        break
      end
      start(claim, slice(run, i, i), delay)
    end
  elseif n > 0 then
    start(claim, slice(run, 1, n), 0)
  end
  if n > 0 and tenant.owed == queue.name then
    tenant.owed = ''
    tenant.owedUntil = 0
  end
  return n
end

-- settle ends the time that so many picked jobs were out of their lane. runs are those that have not
-- changed since. They start, if there is a claim and nothing stands in the way. The others regain
-- their places, and the lane their turns. The lane must be marked as changed.
function Leases.settle(claim, runs, picked, lane, rivals)
  local decided = 0
  for _, run in ipairs(runs) do
    local n = claim and decide(claim, run, lane) or 0
    if n < #run then
      Move.enqueue(slice(run, n + 1, #run), lane)
    end
    decided = decided + n
  end
  lane.tenant.loosened = true
  lane.out = lane.out - decided
  lane.queue.out = lane.queue.out - decided
  if decided < picked then
    Selection.charge(lane, rivals, decided - picked)
  end
end

-- describe returns, for each run: its head; the microseconds until it may start; its ids and its
-- leases, joined; and lists of its tails, its payloads and, if it has any, its errors and what it saved.
function Leases.describe(runs)
  local reply = {}
  for k, run in ipairs(runs) do
    local head, ids, leases, tails, saved = run[1].head, Jobs.ids(run), {}, {}, nil
    for i = 1, #run do
      leases[i] = run[i].lease
      tails[i] = run[i].tail
    end
    for i = 1, head.savedBytes ~= '' and #run or 0 do
      saved = saved or {}
      saved[i] = Saved.read(run[i])
    end
    reply[k] = {
      head.line, run.delay or 0, table.concat(ids), table.concat(leases), tails,
      Redis.many('HMGET', Keys.payloads, ids), head.errorBytes ~= '' and Redis.many('HMGET', Keys.errors, ids) or {},
      saved,
    }
  end
  return reply
end

return Leases
