-- A queue's rate over several shards. Its one bucket is in the first shard, where each shard reserves
-- a period of the bucket's time. A shard starts jobs only within its reservation, and no two
-- reservations overlap, so together they keep the rate. Nodes carry the requests and the replies.
local Clock = require('clock')
local Lanes = require('lanes')
local Priorities = require('priorities')
local Queues = require('queues')
local Rate = require('rate')
local Redis = require('redis')
local Reindex = require('reindex')
local Rows = require('rows')

local Reservations = {}

local LENGTH = 50 -- milliseconds of starts to a reservation, unless the burst is more
local ASKED = 100 -- how long one node has to fetch a reservation before another may

-- dueJobs returns a low estimate, since a start that is reserved and not used is lost to the others.
local function dueJobs(queue)
  local count = 0
  for _, priority in ipairs(Priorities) do
    if queue[priority.ready] > 0 then
      local first = Redis.range(Reindex.readyKey(queue, priority), 0, 0)[1]
      count = count + queue[priority.ready] - 1 + Lanes.change(Lanes.get(Reindex.laneOf(first))).due
    end
  end
  return count
end

-- request appends to requests if a queue has work and has used up its reservation. What went before must be
-- committed.
function Reservations.request(queue, requests)
  if Queues.isOpen(queue) and Queues.needsReservation(queue) and queue.askedUntil <= Clock.now then
    Rows.touch(queue).askedUntil = Clock.now + ASKED
    local starts = math.min(dueJobs(queue), math.max(queue.limit.burst, math.ceil(LENGTH / queue.limit.interval)))
    requests[#requests + 1] = Redis.named({
      queue = queue.name, starts = math.max(1, starts), missed = queue.missed,
      leftFrom = Rate.text(queue.tat), leftUntil = Rate.text(queue.reservedUntil),
    })
  end
end

-- reserve returns the next period of a queue's bucket. It is a little longer than the starts need,
-- for the time that a claim takes, and much longer if the last was missed altogether.
function Reservations.reserve(queue, starts, leftFrom, leftUntil, missed)
  if math.abs(queue.bucket - leftUntil) < Rate.ERROR then -- no other shard has reserved since
    queue.bucket = math.min(queue.bucket, leftFrom)
  end
  local from = math.max(queue.bucket, Clock.fine + math.min(Rate.LEAD, math.max(0, Rate.LEAD - queue.limit.slack)))
  local length = starts * queue.limit.interval
  local grace = missed and 250 or length / 50 + math.min(Rate.LEAD, queue.limit.slack)
  Rows.touch(queue).bucket = from + length + grace
  return from, queue.bucket
end

function Reservations.apply(queue, from, ending)
  Rows.touch(queue).askedUntil = 0
  if ending > queue.reservedUntil then
    queue.tat = math.max(queue.tat, from)
    queue.reservedUntil = ending
    queue.missed = true
  end
end

return Reservations
