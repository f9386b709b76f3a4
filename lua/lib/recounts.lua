-- While a check runs, it counts the jobs afresh, a few pages at a time, in rows beside the true ones. Scripts that
-- move a job which it has counted already adjust those rows too. So when it has read the last page, they are
-- exactly what the true rows should be, however busy the store is.
local Clock = require('clock')
local Expirations = require('expirations')
local Rows = require('rows')
local Shard = require('shard')

-- A row is named by the field of the row that it stands beside.
local Recounts = Rows.define({
  letter = Layout.RowRecount, decode = Layout.decodeRecount, encode = Layout.encodeRecount, listed = true,
  keep = function(row) return not row.dropped end,
})

Recounts.ALL_PAGES = 'all'

local DROPPED = 500

local function add(name, field, delta)
  local row = Rows.touch(Recounts.get(name))
  row[field] = row[field] + delta
end

-- count adds delta to a state in all that counts a job.
function Recounts.count(job, lane, state, delta)
  add(lane.field, state, delta)
  add(lane.tenant.field, state, delta)
  add(lane.queue.field, state, delta)
  if job.class.scheduled then
    local schedule = require('record').options(job).schedule
    add(Layout.RowUnfinished .. lane.tenant.name .. Layout.Separator .. schedule, state, delta)
  end
  if state == 'dead' then
    add(Layout.RowCause .. job.status.cause, state, delta)
  end
end

-- follow is told of every change to a job's counts.
function Recounts.follow(job, lane, state, delta)
  local upTo = Shard.row().checkedUpTo
  if upTo == Recounts.ALL_PAGES or (upTo ~= '' and tonumber(job.page) <= tonumber(upTo)) then
    Recounts.count(job, lane, state, delta)
  end
end

local function addFuture(lane, delta)
  add(lane.tenant.field, 'future', delta)
  add(lane.queue.field, 'future', delta)
  add(Layout.RowShard, 'future', delta)
end

-- sumFuture adds a lane's future jobs to those of its tenant, its queue and the shard, once.
function Recounts.sumFuture(lane)
  local row = Rows.touch(Recounts.get(lane.field))
  if not row.isSummed then
    row.isSummed = true
    addFuture(lane, lane.future)
  end
end

-- followFuture is told before a lane's future jobs change.
function Recounts.followFuture(lane, delta)
  Recounts.sumFuture(lane)
  addFuture(lane, delta)
end

-- abandon ends any check, and deletes some of its rows. It returns whether they are all gone; if not, the sweeper
-- goes on.
function Recounts.abandon()
  local shard = Shard.change()
  shard.check = ''
  shard.checkedUpTo = ''
  local rows = Rows.list(Recounts, Rows.names(Recounts, '-', '+', DROPPED))
  for _, row in ipairs(rows) do
    Rows.touch(row).dropped = true
  end
  if #rows == DROPPED then
    Expirations.set(Expirations.CHECK, '', Clock.now)
    return false
  end
  Expirations.clear(Expirations.CHECK, '')
  return true
end

return Recounts
