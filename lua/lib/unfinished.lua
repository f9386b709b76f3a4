-- Counts each schedule's jobs that are waiting or running, which is what overlap goes by.
-- The count belongs to the jobs, so it outlives a schedule that is deleted and put again.
local Record = require('record')
local Rows = require('rows')

local Unfinished = Rows.defineCount(Layout.RowUnfinished)

local deltas = {} -- by schedule

-- count adds delta for a job that a schedule made.
function Unfinished.count(job, delta)
  local name = Record.lane(job).tenant.name .. Layout.Separator .. Record.options(job).schedule
  Unfinished.want(name)
  deltas[name] = (deltas[name] or 0) + delta
end

function Unfinished.commit()
  for name, delta in pairs(deltas) do
    local row = Rows.touch(Unfinished.get(name))
    row.count = row.count + delta
    if delta < 0 and row.count > 0 then
      require('serial_queues').recheck(name)
    end
  end
  deltas = {}
end

return Unfinished
