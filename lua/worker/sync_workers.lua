-- Serves JetStream workers: applies their reports, then their claims and the tickets they hand
-- back, notes their free slots, and issues tickets for those.
--
-- Arguments: 1 and reports (see attempts.lua), or else 0; then a list of workers. Each is: session, token,
--   name, queues, slots (0 when it has stopped), running, free, lease length, bytes for the reply, inbox,
--   a list of claims and a list of tickets handed back. Those are a dispatch id and joined job ids.
-- Reply: micros, the time; the reports refused; workers, each with its leases (see leases.lua) and whether
--   its queues have a backlog of jobs that may start; messages to publish; and the attempts that ended.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Queues = require('queues')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')
local Tickets = require('tickets')
local Workers = require('workers')

-- All the arguments are read first, so that one call brings every row that they need.
local Attempts, reports
if Args.text() == '1' then
  Attempts = require('attempts')
  reports = Attempts.read()
end

local ids = {}

local function readTickets()
  local dispatchId, joined = Args.take(2)
  Tickets.want(dispatchId)
  local first = #ids + 1
  return {dispatchId = dispatchId, joined = joined, first = first, last = #Shard.split(joined, ids)}
end

local syncs = Args.list(function()
  local session, token, name, queues, slots, running, free, length, bytes, inbox = Args.take(10)
  Workers.want(session)
  return {
    session = session, token = token, name = name, queues = queues, queueNames = Workers.queueNames(queues),
    slots = tonumber(slots), running = tonumber(running), free = tonumber(free), length = tonumber(length),
    bytes = tonumber(bytes), inbox = inbox, claimed = Args.list(readTickets), returned = Args.list(readTickets),
  }
end)
local jobs = ids[1] and require('jobs').load(ids)

local refused = Attempts and Attempts.finish(reports)

local function redeem(claim, list)
  for i = 1, #list do
    local tickets = list[i]
    local own = {unpack(jobs or {}, tickets.first, tickets.last)}
    require('redemptions').redeem(claim, tickets.dispatchId, tickets.joined, own)
  end
end

for _, sync in ipairs(syncs) do
  sync.leased = {}
  if sync.claimed[1] then
    local claim = require('claims').new(sync.token, sync.name, sync.length, sync.bytes, false)
    redeem(claim, sync.claimed)
    sync.leased = claim.jobs
  end
  redeem(nil, sync.returned)
  local worker = Workers.get(sync.session)
  if sync.slots > 0 then
    Workers.report(worker, sync.name, sync.queues, math.max(0, sync.free - #sync.leased))
    worker.slots = sync.slots
    worker.inbox = sync.inbox
    worker.running = sync.running + #sync.leased
  else
    Workers.forget(worker)
  end
end

Commit.beforePicking()
local served = {}
for _, sync in ipairs(syncs) do
  for _, name in ipairs(sync.queueNames) do
    if not served[name] then
      served[name] = true
      Tickets.issue(Queues.get(name))
    end
  end
end
Commit.last()

local workers = {}
for i, sync in ipairs(syncs) do
  local backlog = false
  for _, queue in ipairs(Rows.list(Queues, sync.queueNames)) do
    backlog = backlog or (Queues.isOpen(queue) and Queues.room(queue) > 0)
  end
  workers[i] = Redis.named({leases = sync.leased[1] and require('leases').describe(sync.leased), backlog = backlog})
end
return Redis.named({
  micros = Clock.micros, refused = refused, workers = workers, messages = Tickets.messages,
  ended = Attempts and Attempts.ended(),
})
