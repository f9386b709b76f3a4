-- A queue's row: its counts, its settings, and its window.
local Clock = require('clock')
local Keys = require('keys')
local Rate = require('rate')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local MOST = 1000 -- queues in a shard

local loaded = {}

local function isOpen(queue)
  return queue.readyHigh + queue.readyNormal + queue.readyLow > 0 and queue.paused ~= 1
end

local Queues = Rows.new(Keys.queues, {
  'waiting', 0, 'running', 0, 'succeeded', 0, 'dead', 0, 'cancelled', 0, 'expired', 0,
  'future', 0, -- jobs entered in the due histogram
  'readyHigh', 0, 'readyNormal', 0, 'readyLow', 0, -- lanes that are ready
  'creditHigh', 0, 'creditNormal', 0, 'creditLow', 0, -- see priorities.lua
  'virtualClockHigh', 0, 'virtualClockNormal', 0, 'virtualClockLow', 0, -- the latest virtual time served
  'demand', 0, 'idleWorkers', 0, -- free slots reported, and the workers that reported any
  'polledUntil', 0, -- an HTTP worker is waiting for a job
  'out', 0, -- tickets
  'windowShift', 0, -- times the window was halved because tickets were lost
  'pace', 0, 'pacedAt', 0, -- quick jobs finished per millisecond, lately
  'dispatchAt', false,
  'tat', 0,
  'bucket', 0, 'reservedUntil', 0, 'askedUntil', 0, 'missed', 0, -- see rate_reservations.lua
  'paused', false, 'rate', '', 'burst', false,
}, function(queues)
  for _, queue in ipairs(queues) do
    queue.limit = Rate.new(queue.rate, queue.burst)
    queue.wasOpen = isOpen(queue)
    loaded[#loaded + 1] = queue
  end
end)

Queues.isOpen = isOpen

local count

-- admit reports whether a queue exists or there is room for it.
function Queues.admit(queue)
  if not queue.stored and not queue.admitted then
    count = count or redis.call('HLEN', Keys.queues)
    queue.admitted = count < MOST
    count = count + 1
  end
  return queue.stored or queue.admitted
end

-- changeRate makes a new rate or burst count from now.
function Queues.changeRate(queue)
  queue.limit = Rate.new(queue.rate, queue.burst)
  local furthest = queue.limit and Rate.furthest(queue.limit) or 0
  queue.tat = math.min(queue.tat, furthest)
  queue.bucket = math.min(queue.bucket, furthest)
  queue.reservedUntil = 0
  queue.wasOpen = false -- wakes the HTTP workers
end

-- reservedStarts returns how many starts, from an instant on, the shard's reservation of the queue's rate covers.
function Queues.reservedStarts(queue, from)
  if Shard.count == 1 then
    return math.huge
  end
  return math.floor((queue.reservedUntil + Rate.ERROR - math.max(queue.tat, from)) / queue.limit.interval)
end

function Queues.needsReservation(queue)
  return queue.limit and Queues.reservedStarts(queue, Clock.fine) <= 0
end

-- room returns how many more jobs the queue's pause and rate let out, and when to look again.
function Queues.room(queue)
  if queue.paused == 1 then
    return 0, false
  elseif not queue.limit then
    return math.huge, false
  elseif Queues.needsReservation(queue) then
    return 0, math.max(Clock.now, queue.askedUntil)
  end
  local room, later = Rate.room(queue.limit, queue, queue.out)
  return math.min(room, Queues.reservedStarts(queue, Clock.fine)) - queue.out, queue.out == 0 and later
end

-- window returns how many more tickets the queue's workers have slots for.
function Queues.window(queue)
  return math.ceil(queue.demand / 2 ^ queue.windowShift) - queue.out
end

-- attended reports whether a worker is waiting for the queue's jobs.
function Queues.attended(queue)
  return queue.paused ~= 1 and (queue.demand > 0 or queue.polledUntil > Clock.now)
end

local MEMORY = 100 -- milliseconds over which the pace fades

-- pace returns the queue's pace, after counting so many more quick jobs.
function Queues.pace(queue, finished)
  if queue.pacedAt ~= Clock.now and (finished > 0 or queue.pace > 0) then
    queue.pace = queue.pace * math.exp(math.min(0, queue.pacedAt - Clock.now) / MEMORY)
    queue.pacedAt = Clock.now
  end
  queue.pace = queue.pace + finished / MEMORY
  return queue.pace
end

-- plan enters the queues that can take tickets in the dispatch queue. It returns the soonest new
-- entry, and the names of the queues that an HTTP worker may now find a job in.
function Queues.plan()
  local soonest, opened = false, {}
  for _, queue in ipairs(loaded) do
    local at = false
    if isOpen(queue) then
      local room, later = Queues.room(queue)
      at = Queues.window(queue) > 0 and (room > 0 and math.min(Clock.now, queue.dispatchAt or Clock.now) or later)
      opened[#opened + 1] = not queue.wasOpen and queue.name or nil
    end
    if at ~= queue.dispatchAt then
      soonest = at and math.min(at, soonest or at) or soonest
      Queues.touch(queue).dispatchAt = Redis.schedule(Keys.dispatchQueue, queue.name, queue.dispatchAt, at)
    end
  end
  return soonest, opened
end

local function keep(q)
  return q.waiting + q.running + q.succeeded + q.dead + q.cancelled + q.expired + q.future + q.demand + q.out > 0
    or q.dispatchAt ~= false or q.paused ~= false or q.rate ~= '' or q.burst ~= false
end

function Queues.commit()
  Queues.save(keep)
end

return Queues
