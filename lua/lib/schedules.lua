-- A schedule's row, which is named by its tenant and its name. Its plan is stored apart, and only
-- Go reads that: the scripts know when a schedule is next due, and nothing of why.
local Clock = require('clock')
local Keys = require('keys')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local Schedules = Rows.new(Keys.schedules, {
  'version', '', -- new at each change, so that one made from an older reading is refused
  'next', false, 'paused', 0, 'createdAt', 0, 'lastRunAt', false, 'lastJob', '', 'skipped', 0,
  'owner', '', 'size', 0, -- of the plan
})

local version

-- change gives a schedule a new version and its next occasion, or none. With behind, that is overdue
-- because the schedule is catching up, and it waits for every schedule that is not.
function Schedules.change(schedule, occasion, behind)
  version = version or Shard.allocate(Shard.number)
  Schedules.touch(schedule).version = version
  schedule.next = occasion or false
  local here = behind and Keys.behind or Keys.occasions
  Redis.write('ZREM', behind and Keys.occasions or Keys.behind, schedule.name)
  if occasion then
    Redis.write('ZADD', here, behind and Clock.nowText or Clock.text(occasion), schedule.name)
  else
    Redis.write('ZREM', here, schedule.name)
  end
end

function Schedules.remove(schedule)
  Schedules.change(schedule, nil)
  schedule.version = ''
  Redis.write('HDEL', Keys.plans, schedule.name)
end

-- commit goes before Commit.last.
function Schedules.commit()
  Schedules.save(function(schedule) return schedule.version ~= '' end, Keys.scheduleNames)
end

local BYTES = 2097152 -- of plans in one reply

-- fitting returns the first schedules of some names whose plans fit in a reply, at least one.
function Schedules.fitting(names)
  Schedules.load(names)
  local schedules, bytes = {}, 0
  for i = 1, #names do
    if bytes >= BYTES then
      break
    end
    schedules[i] = Schedules.get(names[i])
    bytes = bytes + schedules[i].size
  end
  return schedules
end

-- describe returns, for each schedule: its row's name, its version ('' if there is none), its plan,
-- and the columns from next to skipped, with '' for one that is not set.
function Schedules.describe(schedules)
  local reply = {}
  for i = 1, #schedules do
    reply[i] = schedules[i].name
  end
  for i, plan in ipairs(Redis.many('HMGET', Keys.plans, reply)) do
    local s = schedules[i]
    reply[i] = {
      s.name, s.version, plan or '', s.next or '', s.paused, s.createdAt, s.lastRunAt or '', s.lastJob, s.skipped,
    }
  end
  return reply
end

return Schedules
