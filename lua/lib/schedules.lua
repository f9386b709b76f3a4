-- A schedule's row, which is named by its tenant and its name. Its plan is stored apart, and only
-- Go reads that: the scripts know when a schedule is next due, but not why.
local Clock = require('clock')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local function exists(schedule)
  return schedule.version ~= ''
end

local Schedules = Rows.define({
  letter = Layout.RowSchedule, decode = Layout.decodeSchedule, encode = Layout.encodeSchedule,
  keep = exists, listed = true,
})

local OCCASIONS = Redis.prefix .. Layout.KeyOccasions
local BEHIND = Redis.prefix .. Layout.KeyBehind

Schedules.OCCASIONS = OCCASIONS
Schedules.BEHIND = BEHIND
Schedules.exists = exists

local MAX_REPLY_BYTES = 2097152 -- of plans

local version -- for all the changes of this script

-- change gives a schedule a new version and its next occasion, or none. behind means that the occasion
-- is overdue because the schedule is catching up. It then waits for the schedules that are on time,
-- and for `pause` milliseconds if that is given.
function Schedules.change(schedule, occasion, behind, pause)
  version = version or Shard.allocate(Shard.number)
  Rows.touch(schedule)
  schedule.version = version
  schedule.next = occasion or 0
  if not occasion then
    Redis.write('ZREM', OCCASIONS, schedule.name)
    Redis.write('ZREM', BEHIND, schedule.name)
  elseif behind then
    Redis.write('ZREM', OCCASIONS, schedule.name)
    Redis.write('ZADD', BEHIND, Clock.text(Clock.now + (pause or 0)), schedule.name)
  else
    Redis.write('ZREM', BEHIND, schedule.name)
    Redis.write('ZADD', OCCASIONS, Clock.text(occasion), schedule.name)
  end
end

-- Plans are spread over 256 hashes.
local function plansKey(schedule)
  return Redis.prefix .. Layout.KeyPlans .. string.sub(redis.sha1hex(schedule.name), 1, 2)
end

function Schedules.plan(schedule)
  return schedule.plan or redis.call('HGET', plansKey(schedule), schedule.name) or ''
end

function Schedules.setPlan(schedule, plan)
  schedule.plan = plan
  schedule.planBytes = #plan
  Redis.write('HSET', plansKey(schedule), schedule.name, plan)
end

function Schedules.remove(schedule)
  Schedules.change(schedule, nil)
  schedule.version = ''
  Redis.write('HDEL', plansKey(schedule), schedule.name)
end

function Schedules.tenantName(schedule)
  return string.match(schedule.name, '^[^' .. Layout.Separator .. ']*')
end

-- announce wakes the tickers for an occasion. It goes after the commit.
function Schedules.announce(occasion)
  if occasion < math.huge then
    redis.call('PUBLISH', Redis.prefix .. Layout.ChannelTick, Clock.text(Clock.microsUntil(occasion)))
  end
end

-- fitting returns the schedules of the first names, as many as fit in a reply with their plans, and at least one.
function Schedules.fitting(names)
  local schedules = {}
  local bytes = 0
  for i, schedule in ipairs(Rows.list(Schedules, names)) do
    if bytes >= MAX_REPLY_BYTES then
      break
    end
    schedules[i] = schedule
    bytes = bytes + schedule.planBytes
  end
  return schedules
end

-- describe returns the name, the row and the plan of each schedule.
function Schedules.describe(schedules)
  local reply = {}
  for i, schedule in ipairs(schedules) do
    local plan = schedule.stored and Schedules.plan(schedule)
    reply[i] = Redis.named({name = schedule.name, row = schedule.stored, plan = plan})
  end
  return reply
end

return Schedules
