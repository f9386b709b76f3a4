-- Picks due jobs and starts them in one step, for a worker that asks over HTTP.
--
-- Arguments: token, worker, queues, count (0 only to get the token's earlier leases), lease length,
--   bytes for the reply, and 1 if the worker will wait for a job.
-- Reply: the time; the microseconds after which to ask again, or -1 to wait to be woken; the
--   leases (see leases.lua); and the reservations to fetch first (see rate_reservations.lua).
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Expirations = require('expirations')
local Jobs = require('jobs')
local Leases = require('leases')
local Queues = require('queues')
local Reindex = require('reindex')
local Reservations = require('rate_reservations')
local Selection = require('selection')
local Shard = require('shard')
local StoredReplies = require('stored_replies')
local Workers = require('workers')

local POLLED = 1500 -- a waiting worker asks again sooner than this

local token, name, queueNames, count, length, bytes, waits = Args.take(7)
count = tonumber(count)
local claim = Leases.claim(Workers.HTTP .. token, name, length, tonumber(bytes))
claim.together = true

for _, job in ipairs(Jobs.load(Shard.split(StoredReplies.get(claim.token) or ''))) do
  Leases.addIfRepeat(claim, job)
end
if claim.count > 0 or count == 0 then
  return {Clock.now, -1, Leases.describe(claim.batches)}
end

local worker = Workers.get(Workers.HTTP .. name)
if worker.seen + 1000 < Clock.now then
  Workers.report(worker, name, queueNames, 0)
end
local _, unpromoted = Reindex.promote()
Commit.step()

local queues, open, reservations = Workers.queuesOf(queueNames), 0, {}
for _, queue in ipairs(queues) do
  Reservations.request(queue, reservations)
  open = open + (Queues.isOpen(queue) and 1 or 0)
end
for _, queue in ipairs(queues) do
  if Queues.isOpen(queue) then
    for _, pick in ipairs(Selection.pick(queue, math.ceil((count - claim.count) / open))) do
      Leases.resolve(claim, Jobs.batches(Jobs.load(pick.ids)), pick.count, pick.lane, pick.contenders)
    end
    open = open - 1
  end
  if waits == '1' and claim.count == 0 and queue.polledUntil < Clock.now + POLLED - 250 then
    Queues.touch(queue).polledUntil = Clock.now + POLLED
  end
end

local ids = {}
for i, batch in ipairs(claim.batches) do
  ids[i] = table.concat(Jobs.ids(batch))
end
if #ids > 0 then
  StoredReplies.put(Expirations.LEASES, claim.token, table.concat(ids))
end
Commit.last()

local again = unpromoted and Clock.now or math.huge
for _, queue in ipairs(queues) do
  if Queues.isOpen(queue) then
    local room, later = Queues.room(queue)
    again = math.min(again, room > 0 and Clock.now or later or math.huge)
  end
end
return {Clock.now, Clock.microsUntil(again), Leases.describe(claim.batches), reservations}
