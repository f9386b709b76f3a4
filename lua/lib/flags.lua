-- Keeps a job's schedule, unique key and serial queue in step with its state. Most jobs have none of them.
local Record = require('record')
local SerialQueues = require('serial_queues')
local Shard = require('shard')
local Unfinished = require('unfinished')
local Uniques = require('uniques')

local Flags = {}

local OPEN = {waiting = 1, running = 1}

-- follow is told that a batch goes from one state to another, either of which is false for jobs that
-- are made or erased. It returns their flags from then on.
function Flags.follow(batch, flags, tenant, from, to)
  local opens = (OPEN[to] or 0) - (OPEN[from] or 0)
  if to ~= 'waiting' and Record.has(flags, Record.UNIQUE) then
    for _, job in ipairs(batch) do
      Uniques.release(job, tenant)
    end
    flags = Record.without(flags, Record.UNIQUE)
  end
  if opens ~= 0 and Record.has(flags, Record.SCHEDULED) then
    Unfinished.count(batch, tenant, opens)
  end
  if opens > 0 and Record.has(flags, Record.SERIAL) then
    for _, job in ipairs(batch) do -- a replayed job goes to the back
      SerialQueues.join(job, tenant, from and Shard.allocate(Shard.number) or job.id)
    end
    return flags .. Record.BLOCKED
  elseif opens < 0 and Record.has(flags, Record.SERIAL) then
    for _, job in ipairs(batch) do
      SerialQueues.leave(job, tenant)
    end
    return Record.without(flags, Record.BLOCKED)
  end
  return flags
end

return Flags
