-- Puts each changed lane where it will be found when one of its jobs may start, and not before:
--
--   ready      a job may start now
--   timers     its first job is not due, or its tenant's rate has no start to give yet
--   throttled  a job is due, and its tenant's cap, rate or pause holds it back
--
-- A dispatch reads only the first, so idle, capped and paused tenants cost it nothing.
local Clock = require('clock')
local Keys = require('keys')
local Lanes = require('lanes')
local Queues = require('queues')
local Redis = require('redis')
local Shard = require('shard')
local Tenants = require('tenants')

local Reindex = {soonest = false} -- the soonest timer that the nodes do not know of

local VIRTUAL_TIME_WIDTH = 22
local LAG = 64 -- how much virtual time a lane may save up while it is not ready
local RESERVED_FOR = 100 -- milliseconds for which a freed slot waits for the queue whose turn it is

function Reindex.readyKey(queue, priority)
  return Keys.ready(queue.name .. Lanes.SEPARATOR .. priority.letter)
end

-- laneOf returns the name of the lane that a member of a ready set stands for.
function Reindex.laneOf(member)
  return string.sub(member, VIRTUAL_TIME_WIDTH + 1)
end

function Reindex.laneKey(member)
  return Keys.lane(Reindex.laneOf(member))
end

-- A ready set is scored by level. Its members start with their virtual time, which breaks ties.
local function setReady(lane, ready)
  local queue, priority = lane.queue, lane.priority
  local member, level = '', false
  if ready then
    local virtualClock = queue[priority.virtualClock]
    local virtualTime = lane.virtualTime or virtualClock + 0.5 / Tenants.limits(lane.tenant).weight
    lane.virtualTime = math.max(0, virtualClock - LAG, virtualTime)
    member = string.format('%022.6f', lane.virtualTime) .. lane.name
    level = Lanes.level(lane)
  end
  if member ~= lane.member or level ~= lane.level then
    local key = Reindex.readyKey(queue, priority)
    if lane.member ~= '' and member ~= lane.member then
      Redis.write('ZREM', key, lane.member)
    end
    if ready then
      Redis.write('ZADD', key, level, member)
    end
    queue[priority.ready] = queue[priority.ready] + (ready and 1 or 0) - (lane.level and 1 or 0)
    lane.member = member
    lane.level = level
  end
end

local knownTimer

local function setTimer(lane, at)
  if at and at ~= lane.timer then
    knownTimer = knownTimer or Redis.firstScore(Keys.timers) or math.huge
    if at < knownTimer then
      knownTimer = at
      Reindex.soonest = at
    end
  end
  lane.timer = Redis.schedule(Keys.timers, lane.name, lane.timer, at)
end

local function setThrottled(lane, throttled)
  lane.tenant.throttled = lane.tenant.throttled + (throttled and 1 or 0) - (lane.throttled and 1 or 0)
  lane.throttled = Redis.schedule(Keys.throttled, lane.name, lane.throttled, throttled and 0)
end

local function place(lane)
  if lane.nextRunAtUnknown then
    lane.nextRunAt = Redis.firstScore(lane.key)
    lane.nextRunAtUnknown = false
  end
  if lane.nextRunAt ~= lane.indexedRunAt then
    lane.indexedRunAt = Redis.schedule(Keys.queueLanes(lane.queue.name), lane.name, lane.indexedRunAt, lane.nextRunAt)
  end
  local due = lane.nextRunAt and lane.nextRunAt <= Clock.now
  local room, later = 0, lane.nextRunAt
  if due then
    room, later = Lanes.room(lane)
  end
  setReady(lane, room > 0)
  setTimer(lane, room <= 0 and later)
  setThrottled(lane, due and room <= 0)
end

-- offer keeps the slot that a capped tenant has freed for the next of its queues that has a
-- worker waiting. The queue that freed it would otherwise always be first to ask again.
local function offer(tenant, lanes)
  local after, first
  for _, lane in ipairs(lanes) do
    if lane.queue == tenant.freedIn then
      after = false
    elseif Queues.attended(lane.queue) then
      first = first or lane.queue
      after = after or (after == false and lane.queue) or nil
    end
  end
  if first then
    tenant.reservedFor = (after or first).name
    tenant.reservedUntil = Clock.now + RESERVED_FOR
  end
end

-- commit places the changed lanes, and the throttled lanes of each tenant marked as dirty.
function Reindex.commit()
  for _, tenant in ipairs(Tenants.touched()) do
    if tenant.dirty and tenant.throttled > 0 then
      local lanes = Lanes.of(tenant, Keys.throttled)
      for _, lane in ipairs(lanes) do
        Lanes.change(lane)
      end
      if tenant.freedIn and tenant.reservedUntil <= Clock.now and Tenants.limits(tenant).maxRunning then
        offer(tenant, lanes)
      end
    end
    tenant.dirty = false
    tenant.freedIn = false
  end
  for _, lane in ipairs(Lanes.touched()) do
    if lane.changed then
      lane.changed = false
      place(lane)
    end
  end
end

local LIMIT = 200

local function changeAll(names)
  local lanes = Lanes.list(names)
  for _, lane in ipairs(lanes) do
    Lanes.change(lane)
  end
  return lanes, #lanes == LIMIT
end

-- promote marks the lanes whose timers have run out, to be placed again. It returns them, and
-- whether there may be more.
function Reindex.promote()
  return changeAll(Redis.upTo(Keys.timers, Clock.nowText, LIMIT))
end

-- recheck marks the next of the throttled lanes, which new tenant defaults may let go. The sweeper
-- goes on from where the last call stopped. It returns whether there are more.
function Reindex.recheck(restart)
  local from = restart and '-' or Shard.row().recheck
  if from == '' then
    return false
  end
  local lanes, more = changeAll(redis.call('ZRANGE', Keys.throttled, from, '+', 'BYLEX', 'LIMIT', 0, LIMIT))
  Shard.change().recheck = more and '(' .. lanes[LIMIT].name or ''
  return more
end

return Reindex
