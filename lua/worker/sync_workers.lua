-- Serves JetStream workers: applies their reports, then their claims and the tickets they hand
-- back, notes their free slots, and issues tickets for those.
--
-- Arguments: reports (see attempts.lua), then a list of workers. Each is: session, token,
--   name, queues, slots (0 when it has stopped), running, free, lease length, bytes for the reply,
--   a list of claims and a list of tickets handed back. Those are a dispatch id and joined job ids.
-- Reply: the time; the reports refused; for each worker its leases (see leases.lua) and whether
--   its queues have more jobs that may start; the messages to publish (see job/dispatch_jobs.lua); and the
--   attempts that ended.
local Args = require('args')
local Attempts = require('attempts')
local Clock = require('clock')
local Commit = require('commit')
local Jobs = require('jobs')
local Leases = require('leases')
local Queues = require('queues')
local Shard = require('shard')
local Tickets = require('tickets')
local Workers = require('workers')

local refused = Attempts.finish()

local sessions, dispatchIds, jobIDs = {}, {}, {}

local function readTickets()
  local dispatchId, joined = Args.take(2)
  local first = #jobIDs + 1
  dispatchIds[#dispatchIds + 1] = dispatchId
  return {dispatchId = dispatchId, joined = joined, first = first, last = #Shard.split(joined, jobIDs)}
end

local syncs = Args.list(function()
  local session, token, name, queues, slots, running, free, length, bytes = Args.take(9)
  sessions[#sessions + 1] = session
  local sync = {
    session = session, queues = queues, slots = tonumber(slots), running = tonumber(running), free = tonumber(free),
    claim = Leases.claim(token, name, length, tonumber(bytes)),
  }
  sync.claimed = Args.list(readTickets)
  sync.returned = Args.list(readTickets)
  return sync
end)
Workers.load(sessions)
local jobs, entries = Jobs.load(jobIDs), Tickets.load(dispatchIds)

local function redeem(claim, list)
  for _, tickets in ipairs(list) do
    tickets.jobs = jobs
    Tickets.redeem(claim, entries[tickets.dispatchId], tickets)
  end
end

for _, sync in ipairs(syncs) do
  redeem(sync.claim, sync.claimed)
  redeem(nil, sync.returned)
  local worker, leased = Workers.get(sync.session), sync.claim.count
  if sync.slots > 0 then
    Workers.report(worker, sync.claim.worker, sync.queues, math.max(0, sync.free - leased))
    worker.slots = sync.slots
    worker.running = sync.running + leased
  else
    Workers.forget(worker)
  end
end
Tickets.save()
Commit.step()

local messages, served = {}, {}
for _, sync in ipairs(syncs) do
  sync.queues = Workers.queuesOf(sync.queues)
  for _, queue in ipairs(sync.queues) do
    if not served[queue] then
      served[queue] = true
      Tickets.issue(queue, messages)
    end
  end
end
Commit.last()

local replies = {}
for i, sync in ipairs(syncs) do
  local backlog = 0
  for _, queue in ipairs(sync.queues) do
    backlog = Queues.isOpen(queue) and Queues.room(queue) > 0 and 1 or backlog
  end
  replies[i] = {Leases.describe(sync.claim.batches), backlog}
end
return {Clock.now, refused, replies, messages, Attempts.ended}
