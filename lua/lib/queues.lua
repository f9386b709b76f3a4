-- A queue's row: its counts, its settings, and its window.
local Clock = require('clock')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local loaded = {}

local function isOpen(queue)
  return queue.readyHigh + queue.readyNormal + queue.readyLow > 0 and not queue.paused
end

local function readSettings(queue)
  queue.paused = false
  queue.limit = false
  if queue.settings ~= '' then
    local settings = require('settings').decode(queue.settings)
    queue.paused = settings.paused == '1'
    queue.limit = require('rate').new(settings)
  end
end

local function prepare(queue)
  readSettings(queue)
  queue.wasOpen = isOpen(queue)
  queue.changedLanes = {}
  loaded[#loaded + 1] = queue
end

local function keep(q)
  local kept = q.waiting + q.running + q.succeeded + q.dead + q.cancelled + q.expired + q.demand + q.out > 0
    or q.dispatchAt ~= 0 or q.settings ~= ''
  if q.owner ~= '' and kept ~= (q.stored ~= false) then
    require('queue_owners').count(q, kept and 1 or -1)
  end
  return kept
end

local Queues = Rows.define({
  letter = Layout.RowQueue, decode = Layout.decodeQueue, encode = Layout.encodeQueue,
  keep = keep, prepare = prepare, listed = true,
})

Queues.DISPATCH_QUEUE = Redis.prefix .. Layout.KeyDispatchQueue
Queues.isOpen = isOpen

-- admit reports whether a queue exists, or a tenant may create it. An operator's tenant is ''.
function Queues.admit(queue, tenantName)
  return queue.stored or queue.owner ~= '' or require('queue_owners').admit(queue, tenantName)
end

-- configure gives a queue new settings. A new rate or burst counts from now.
function Queues.configure(queue, settings)
  local before = queue.limit or {}
  Rows.touch(queue).settings = settings
  readSettings(queue)
  local limit = queue.limit or {}
  if limit.perSecond ~= before.perSecond or limit.burst ~= before.burst then
    local furthest = queue.limit and require('rate').furthest(limit) or 0
    queue.tat = math.min(queue.tat, furthest)
    queue.bucket = math.min(queue.bucket, furthest)
    queue.reservedUntil = 0
    queue.wasOpen = false -- wakes the HTTP workers
  end
end

-- reservedStarts returns how many starts, from an instant on, the shard's reservation of the queue's rate covers.
function Queues.reservedStarts(queue, from)
  if Shard.count == 1 then
    return math.huge
  end
  return math.floor((queue.reservedUntil + require('rate').ERROR - math.max(queue.tat, from)) / queue.limit.interval)
end

function Queues.needsReservation(queue)
  return queue.limit and Queues.reservedStarts(queue, Clock.fine) <= 0
end

-- room returns how many more jobs the queue's pause and rate let out, and when to look again.
function Queues.room(queue)
  if queue.paused then
    return 0, false
  elseif not queue.limit then
    return math.huge, false
  elseif Queues.needsReservation(queue) then
    return 0, math.max(Clock.now, queue.askedUntil)
  end
  local room, later = require('rate').room(queue.limit, queue, queue.out)
  return math.min(room, Queues.reservedStarts(queue, Clock.fine)) - queue.out, queue.out == 0 and later
end

-- window returns how many more tickets the queue's workers have slots for.
function Queues.window(queue)
  return math.ceil(queue.demand / 2 ^ queue.windowShift) - queue.out
end

-- attended reports whether a worker is waiting for the queue's jobs.
function Queues.attended(queue)
  return not queue.paused and (queue.demand > 0 or queue.polledUntil > Clock.now)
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
    local at = 0
    if isOpen(queue) then
      local room, later = Queues.room(queue)
      if Queues.window(queue) > 0 then
        local wasDue = queue.dispatchAt ~= 0 and queue.dispatchAt < Clock.now
        at = room > 0 and (wasDue and queue.dispatchAt or Clock.now) or later or 0
      end
      if not queue.wasOpen then
        opened[#opened + 1] = queue.name
      end
    end
    if at ~= queue.dispatchAt then
      if at ~= 0 then
        soonest = math.min(at, soonest or at)
      end
      Rows.touch(queue).dispatchAt = Redis.schedule(Queues.DISPATCH_QUEUE, queue.name, queue.dispatchAt, at)
    end
  end
  return soonest, opened
end

return Queues
