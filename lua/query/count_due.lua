-- Counts the waiting jobs that fall due later. The lanes' counts should be fresh: see recount_lanes.lua.
--
-- Arguments: how many minutes to look ahead.
-- Reply: now; and minutes, each with its start and its number of jobs. The first is the current one.
local Args = require('args')
local Clock = require('clock')
local Forecast = require('forecast')
local Redis = require('redis')
local Shard = require('shard')

local UNSWEPT = 200 -- room for minutes that have come

local ahead = Args.number()
local current = Shard.row().future - Shard.row().forecast
local minutes = {false}
for _, row in ipairs(Forecast.upTo(ahead, ahead + UNSWEPT)) do
  local start = tonumber((string.gsub(row.name, '^0+', ''))) * 60000
  if start <= Clock.now then
    current = current + row.count
  else
    minutes[#minutes + 1] = Redis.named({start = start, jobs = row.count})
  end
end
minutes[1] = Redis.named({start = Clock.now, jobs = math.max(0, current)})
return Redis.named({now = Clock.now, minutes = minutes})
