-- Keeps a job's schedule, unique key and line in step with its state. Most jobs have none of them.
local SerialQueues = require('serial_queues')
local Record = require('record')
local Shard = require('shard')
local Unfinished = require('unfinished')
local Uniques = require('uniques')

local Flags = {}

local OPEN = {waiting = 1, running = 1}

-- follow is told that a run goes from one state to another, either of which is false for jobs that
-- are made or erased. It returns their links from then on.
function Flags.follow(run, links, tenant, from, to)
  local opens = (OPEN[to] or 0) - (OPEN[from] or 0)
  if to ~= 'waiting' and Record.has(links, Record.UNIQUE) then
    for _, job in ipairs(run) do
      Uniques.release(job, tenant)
    end
    links = Record.without(links, Record.UNIQUE)
  end
  if opens ~= 0 and Record.has(links, Record.SCHEDULED) then
    Unfinished.count(run, tenant, opens)
  end
  if opens > 0 and Record.has(links, Record.SERIAL) then
    for _, job in ipairs(run) do -- a replayed job goes to the back
      SerialQueues.join(job, tenant, from and Shard.allocate(Shard.number) or job.id)
    end
    return links .. Record.PARKED
  elseif opens < 0 and Record.has(links, Record.SERIAL) then
    for _, job in ipairs(run) do
      SerialQueues.leave(job, tenant)
    end
    return Record.without(links, Record.PARKED)
  end
  return links
end

return Flags
