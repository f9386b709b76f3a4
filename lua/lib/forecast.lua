-- Counts the waiting jobs that fall due in each minute after the current one. A minute that has come is
-- simply dropped, so starting a job costs nothing here.
local Clock = require('clock')
local Rows = require('rows')
local Shard = require('shard')

local Forecast = {}

local minutes = Rows.defineCount(Layout.RowMinute, true)
local current = math.floor(Clock.now / 60000)

local deltas = {} -- by minute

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
  deltas[minute] = (deltas[minute] or 0) + delta
end

function Forecast.commit()
  for minute in pairs(deltas) do
    minutes.want(nameOf(minute))
  end
  for minute, delta in pairs(deltas) do
    add(minutes.get(nameOf(minute)), delta)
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
