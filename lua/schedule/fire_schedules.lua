-- Makes the jobs of some occasions and moves each schedule on, if it is still as the ticker read it.
--
-- Arguments: the jobs (see enqueue.lua), then a list of: the schedule's name, the version read, its
--   next occasion or '', 1 if that is overdue, how many occasions were passed over, 1 if it must not
--   overlap, how many of the jobs are its own, and the occasion of the last of those.
-- Reply: how many jobs were made, and for each schedule how many occasions it skipped.
local Args = require('args')
local Commit = require('commit')
local Enqueue = require('enqueue')
local SerialQueues = require('serial_queues')
local Record = require('record')
local Schedules = require('schedules')
local Shard = require('shard')
local Unfinished = require('unfinished')

local items, names = Enqueue.read(), {}
local firings = Args.list(function()
  local name, version, occasion, behind, passed, alone, count, last = Args.take(8)
  names[#names + 1] = name
  return {
    version = version, next = tonumber(occasion), behind = behind == '1', passed = tonumber(passed),
    alone = alone == '1', count = tonumber(count), last = last,
  }
end)
Schedules.load(names)
local unfinished = Unfinished.read(names)

local made, first, skipped = 0, 1, {}
for i, firing in ipairs(firings) do
  local schedule = Schedules.get(names[i])
  skipped[i] = 0
  if schedule.version == firing.version then
    local overlaps = firing.alone and unfinished[i]
    for k = first, overlaps and 0 or first + firing.count - 1 do
      local answer = Enqueue.submit(items[k])
      made = made + (string.sub(answer, 1, 1) == 'c' and 1 or 0)
      schedule.lastJob = string.sub(answer, 2, 1 + Shard.WIDTH)
      schedule.lastRunAt = tonumber(firing.last)
      -- A schedule whose jobs now overlap may never be without one, so a line that it has left cannot wait for that.
      if unfinished[i] and not Record.has(items[k].terms.links, Record.SERIAL) then
        SerialQueues.stopWaiting(names[i])
      end
    end
    skipped[i] = firing.passed + (overlaps and firing.count or 0)
    schedule.skipped = schedule.skipped + skipped[i]
    Schedules.change(schedule, firing.next, firing.behind)
  end
  first = first + firing.count
end
Enqueue.finish()
Schedules.commit()
Commit.last()
return {made, skipped}
