-- Makes the jobs of some occasions and moves each schedule on, if it is still as the ticker read it.
--
-- Arguments: the jobs of all the schedules (see enqueue.lua), then a list of: the schedule's name, the version
--   read, its next occasion or '', 1 if that is overdue, how many occasions were skipped, 1 if its jobs must
--   not overlap, and a list of the occasions of those of the jobs that are its own.
-- Reply: made, a number of jobs; skipped, a number of occasions for each schedule; and messages to publish.
local Args = require('args')
local Commit = require('commit')
local Enqueue = require('enqueue')
local Exclusions = require('exclusions')
local KeyIndex = require('key_index')
local Redis = require('redis')
local Rows = require('rows')
local Schedules = require('schedules')
local Unfinished = require('unfinished')

local FULL_PAUSE = 1000 -- milliseconds until a full tenant's schedule is looked at again

Redis.refuseWhenFull = true

local jobs = Enqueue.read()
local nextJob = 1

local function readFiring()
  local name, version, occasion, behind, skipped, noOverlap = Args.take(6)
  Schedules.want(name)
  Unfinished.want(name)
  local firing = {
    name = name, version = version, next = tonumber(occasion), behind = behind == '1', skipped = tonumber(skipped),
    noOverlap = noOverlap == '1', occasions = Args.list(Args.number), jobs = {},
  }
  for i = 1, #firing.occasions do
    firing.jobs[i] = jobs[nextJob]
    nextJob = nextJob + 1
  end
  return firing
end

-- submit returns how many of a firing's jobs are new. If its tenant fills up, the schedule stays at that occasion.
local function submit(firing, schedule, hasUnfinished)
  local made = 0
  for i, job in ipairs(firing.jobs) do
    local answer, id = Enqueue.submit(job)
    if answer == Layout.AnswerCreated then
      made = made + 1
    elseif answer == Layout.AnswerTenantFull then
      firing.next = firing.occasions[i]
      firing.behind = true
      firing.pause = FULL_PAUSE
      break
    end
    schedule.lastJob = id or ''
    schedule.lastRunAt = firing.occasions[i]
    -- A schedule whose jobs are now allowed to overlap may always have one unfinished. Jobs that are
    -- still in its serial queue would then wait for ever.
    if hasUnfinished and not Enqueue.classOf(job).serial then
      require('serial_queues').stopWaiting(firing.name)
    end
  end
  return made
end

local firings = Args.list(readFiring)

local made = 0
local skipped = {}
for i, firing in ipairs(firings) do
  local schedule = Schedules.get(firing.name)
  local hasUnfinished = Unfinished.get(firing.name).count + Exclusions.count(Exclusions.SCHEDULE .. firing.name) > 0
  skipped[i] = 0
  if schedule.version == firing.version then
    skipped[i] = firing.skipped
    if firing.noOverlap and hasUnfinished then
      skipped[i] = skipped[i] + #firing.jobs
    else
      made = made + submit(firing, schedule, hasUnfinished)
    end
    schedule.skipped = schedule.skipped + skipped[i]
    Schedules.change(schedule, firing.next, firing.behind, firing.pause)
  end
end
local messages = Enqueue.finish()
Commit.last()
if KeyIndex.grow() then
  Rows.commit()
end
return Redis.named({made = made, skipped = skipped, messages = messages})
