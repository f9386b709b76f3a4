-- A schedule's row, which is named by its tenant and its name. Its plan is stored apart, and only
-- Go reads that: the scripts know when a schedule is next due, but not why.
local Clock = require('clock')
local Keys = require('keys')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local Schedules = Rows.new(Keys.schedules, {
  'version', '', -- new at each change, so that a change based on an older read is refused; '' if there is no schedule
  'next', false, -- its next occasion
  'paused', 0,
  'createdAt', 0,
  'lastRunAt', false,
  'lastJob', '',
  'skipped', 0,
  'owner', '',
  'size', 0, -- of the plan, in bytes
})

local MAX_REPLY_BYTES = 2097152 -- of plans

local version -- for all the changes of this script

-- change gives a schedule a new version and its next occasion, or none. behind means that the occasion
-- is overdue because the schedule is catching up. It then waits for the schedules that are on time.
function Schedules.change(schedule, occasion, behind)
  version = version or Shard.allocate(Shard.number)
  Schedules.touch(schedule)
  schedule.version = version
  schedule.next = occasion or false
  if not occasion then
    Redis.write('ZREM', Keys.occasions, schedule.name)
    Redis.write('ZREM', Keys.behind, schedule.name)
  elseif behind then
    Redis.write('ZREM', Keys.occasions, schedule.name)
    Redis.write('ZADD', Keys.behind, Clock.nowText, schedule.name)
  else
    Redis.write('ZREM', Keys.behind, schedule.name)
    Redis.write('ZADD', Keys.occasions, Clock.text(occasion), schedule.name)
  end
end

function Schedules.remove(schedule)
  Schedules.change(schedule, nil)
  schedule.version = ''
  Redis.write('HDEL', Keys.plans, schedule.name)
end

function Schedules.exists(schedule)
  return schedule.version ~= ''
end

-- commit must be called before Commit.last.
function Schedules.commit()
  Schedules.save(Schedules.exists, Keys.scheduleNames)
end

-- fitting returns the schedules of the first names, as many as fit in a reply with their plans, and at least one.
function Schedules.fitting(names)
  Schedules.load(names)
  local schedules = {}
  local bytes = 0
  for i, name in ipairs(names) do
    if bytes >= MAX_REPLY_BYTES then
      break
    end
    schedules[i] = Schedules.get(name)
    bytes = bytes + schedules[i].size
  end
  return schedules
end

-- describe returns, for each schedule: its row's name, its version, its plan, and the columns from next
-- to skipped. What is not set is ''.
function Schedules.describe(schedules)
  local names = {}
  for i, schedule in ipairs(schedules) do
    names[i] = schedule.name
  end
  local plans = Redis.many('HMGET', Keys.plans, names)
  local reply = {}
  for i, s in ipairs(schedules) do
    reply[i] = {
      s.name, s.version, plans[i] or '', s.next or '', s.paused, s.createdAt, s.lastRunAt or '', s.lastJob, s.skipped,
    }
  end
  return reply
end

return Schedules
