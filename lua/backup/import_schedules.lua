-- Stores schedules from an export, each only if its name is free.
--
-- Arguments: a list of: name, plan, owner, queue, 1 if paused, when it was created, and each of these or '':
--   its next occasion, its last, and the job of that; and how many it has passed over.
-- Reply: for each: '+' stored, '=' it is here with the same plan and pause, 'd' it is here and differs,
--   'e' its tenant is being erased, 'q' too many queues.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Keys = require('keys')
local Lanes = require('lanes')
local Queues = require('queues')
local Redis = require('redis')
local Schedules = require('schedules')
local Tenants = require('tenants')

Redis.refuseWhenFull = true

local plans, soonest = {}, math.huge
local answers = Args.list(function()
  local name, plan, owner, queue, paused, createdAt, occasion, lastRunAt, lastJob, skipped = Args.take(10)
  local schedule = Schedules.get(name)
  if schedule.version ~= '' then
    local alike = (plans[name] or redis.call('HGET', Keys.plans, name)) == plan and schedule.paused == tonumber(paused)
    return alike and '=' or 'd'
  elseif Tenants.get(string.sub(name, 1, string.find(name, Lanes.SEPARATOR, 1, true) - 1)).erasing ~= '' then
    return 'e'
  elseif not Queues.admit(Queues.get(queue)) then
    return 'q'
  end
  Schedules.change(schedule, tonumber(occasion))
  schedule.paused = tonumber(paused)
  schedule.createdAt = tonumber(createdAt)
  schedule.lastRunAt = tonumber(lastRunAt) or false
  schedule.lastJob = lastJob
  schedule.skipped = tonumber(skipped)
  schedule.owner = owner
  schedule.size = #plan
  plans[name] = plan
  Redis.write('HSET', Keys.plans, name, plan)
  soonest = math.min(soonest, schedule.next or soonest)
  return '+'
end)
Schedules.commit()
Commit.last()
if soonest < math.huge then
  redis.call('PUBLISH', Keys.tick, Clock.text(Clock.microsUntil(soonest)))
end
return answers
