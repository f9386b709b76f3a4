-- Counts the waiting jobs that fall due in each minute after the current one. A minute that has come is
-- simply dropped, so starting a job costs nothing here.
local Clock = require('clock')
local Rows = require('rows')
local Shard = require('shard')

local Forecast = {}

local minutes = Rows.defineCount(Layout.RowMinute, true)
local current = math.floor(Clock.now / 60000)

local deltas = {} -- by the name of a minute
local lastMinute, lastName

local function nameOf(minute)
  return string.format('%010d', minute)
end

local function add(row, delta)
  delta = math.max(delta, -row.count) -- after the clock has gone back, a job may leave a minute that it never entered
  Rows.touch(row).count = row.count + delta
  Shard.change().forecast = Shard.row().forecast + delta
end

-- count adds delta to the jobs that fall due at runAt, which is after the current minute.
function Forecast.count(runAt, delta)
  local minute = math.floor(runAt / 60000)
  if minute ~= lastMinute then
    lastMinute = minute
    lastName = nameOf(minute)
  end
  deltas[lastName] = (deltas[lastName] or 0) + delta
end

function Forecast.commit()
  for name in pairs(deltas) do
    minutes.want(name)
  end
  for name, delta in pairs(deltas) do
    add(minutes.get(name), delta)
  end
  deltas = {}
end

-- upTo returns the first rows of the minutes up to some number after the current one.
function Forecast.upTo(ahead, limit)
  return Rows.list(minutes, Rows.names(minutes, '-', '[' .. nameOf(current + ahead), limit))
end

-- sweep drops up to limit minutes that have come, and returns whether there may be more.
function Forecast.sweep(limit)
  local rows = Forecast.upTo(0, limit)
  for _, row in ipairs(rows) do
    add(row, -row.count)
  end
  return #rows == limit
end

return Forecast
