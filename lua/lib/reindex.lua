-- Puts each changed lane where it will be found when one of its jobs may start, and not before:
--
--   ready      a job may start now
--   timers     its first job is not due, or its tenant's rate has no start to give yet
--   throttled  a job is due, and its tenant's cap, rate or pause holds it back
--
-- A dispatch reads only the first, so idle, capped and paused tenants cost it nothing.
local Clock = require('clock')
local Lanes = require('lanes')
local Redis = require('redis')
local Tenants = require('tenants')

local READY = Redis.prefix .. Layout.KeyReady
local OLDEST = Redis.prefix .. Layout.KeyOldest
local TIMERS = Redis.prefix .. Layout.KeyTimers
local RECOUNTS = Redis.prefix .. Layout.KeyRecounts
local THROTTLED = Redis.prefix .. Layout.KeyThrottled

local Reindex = {
  OLDEST = OLDEST, TIMERS = TIMERS, RECOUNTS = RECOUNTS, THROTTLED = THROTTLED,
  soonest = false, -- of the timers that this script has brought forward
}

local VIRTUAL_TIME_WIDTH = 22
local LAG = 64 -- how much virtual time a lane may save up while it is not ready

function Reindex.readyKey(queue, priority)
  return READY .. queue.name .. Layout.Separator .. priority.letter
end

-- laneOf returns the name of the lane that a member of a ready set stands for.
function Reindex.laneOf(member)
  return string.sub(member, VIRTUAL_TIME_WIDTH + 1)
end

-- catchUp brings the virtual time of a lane that joins the rotation near that of the others.
function Reindex.catchUp(lane)
  local virtualClock = lane.queue[lane.priority.virtualClock]
  if lane.virtualTime == 0 then
    lane.virtualTime = virtualClock + 0.5 / Tenants.limits(lane.tenant).weight
  else
    lane.virtualTime = math.max(0.000001, virtualClock - LAG, lane.virtualTime)
  end
end

-- A ready set is scored by level. Its members start with their virtual time, which breaks ties.
local function setReady(lane, ready)
  local queue, priority = lane.queue, lane.priority
  local readyAs, level = '', 0
  if ready then
    Reindex.catchUp(lane)
    readyAs = string.format('%022.6f', lane.virtualTime)
    level = Lanes.level(lane)
  end
  if readyAs == lane.readyAs and level == lane.level then
    return
  end
  local key = Reindex.readyKey(queue, priority)
  if lane.readyAs == '' then
    queue[priority.ready] = queue[priority.ready] + 1
  elseif readyAs ~= lane.readyAs then
    Redis.write('ZREM', key, lane.readyAs .. lane.name)
  end
  if ready then
    Redis.write('ZADD', key, Clock.text(level), readyAs .. lane.name)
  else
    queue[priority.ready] = queue[priority.ready] - 1
  end
  lane.readyAs = readyAs
  lane.level = level
end

local function setTimer(lane, at)
  local wasSooner = lane.timer ~= 0 and lane.timer <= at and lane.timer > Clock.now
  if at ~= 0 and not wasSooner then
    Reindex.soonest = math.min(at, Reindex.soonest or at)
  end
  lane.timer = Redis.schedule(TIMERS, lane.name, lane.timer, at)
end

local function setThrottled(lane, throttled)
  lane.throttled = throttled
  lane.tenant.throttled = lane.tenant.throttled + (throttled and 1 or -1)
  if throttled then
    Redis.write('ZADD', THROTTLED, '0', lane.name)
  else
    Redis.write('ZREM', THROTTLED, lane.name)
  end
end

local function setOldest(lane)
  local oldest = lane.due > 0 and lane.priority and Clock.text(lane.oldestAt) or ''
  if oldest == lane.indexedOldest then
    return
  elseif oldest == '' then
    Redis.write('ZREM', OLDEST .. lane.queue.name, lane.name)
  else
    Redis.write('ZADD', OLDEST .. lane.queue.name, oldest, lane.name)
  end
  lane.indexedOldest = oldest
end

local function place(lane)
  if lane.taken > 0 then
    Redis.write('ZREMRANGEBYRANK', lane.key, '0', Clock.text(lane.taken - 1))
    lane.taken = 0
  end
  if lane.future == 0 then
    lane.nextAt = 0
  end
  local ready, throttled, timer, recount = false, false, 0, lane.nextAt
  if lane.priority and lane.due > 0 then
    local room, later = Lanes.room(lane)
    if room > 0 and lane.deferred then -- see throttling.lua
      room = 0
      later = Clock.now
    end
    ready = room > 0
    throttled = not ready
    timer = throttled and later or 0
  elseif lane.priority then
    timer = lane.nextAt
    recount = 0
  end
  if ready or lane.readyAs ~= '' then
    setReady(lane, ready)
  end
  if timer ~= lane.timer then
    setTimer(lane, timer)
  end
  if throttled ~= lane.throttled then
    setThrottled(lane, throttled)
  end
  lane.recount = Redis.schedule(RECOUNTS, lane.name, lane.recount, recount)
  setOldest(lane)
end

-- wake marks as changed the throttled lanes of the tenants whose limits may have loosened.
function Reindex.wake()
  if Tenants.loosened[1] then
    require('throttling').wake()
  end
end

-- commit places the changed lanes.
function Reindex.commit()
  Reindex.wake()
  local lanes = Lanes.changed
  for i = 1, #lanes do
    local lane = lanes[i]
    place(lane)
    lane.changed = false
    if lane.queue.changedLanes[1] then
      lane.queue.changedLanes = {}
    end
  end
  Lanes.changed = {}
  Lanes.unflushed = false
end

return Reindex
