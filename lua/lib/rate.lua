-- Rates, by the generic cell rate algorithm. A row's `tat` is the time, on Clock.fine, at
-- which its next start would come if starts were evenly spaced. A burst may run ahead of it.
local Clock = require('clock')

local Rate = {}

-- A lease may be given out this long before the rate lets it start, which its worker waits for. With a
-- burst of 1, every moment between a start falling due and its claim would be lost otherwise.
-- It is within the layout's Lead.
Rate.LEAD = 10

Rate.ERROR = 0.0001 -- what storing a time may round off

function Rate.text(time)
  return string.format('%.6f', time)
end

-- new returns the limit of some settings, or false if they have no rate.
function Rate.new(settings)
  if settings.rate == '' then
    return false
  end
  -- Rounded up to a fraction that adds without error, so that many starts in a row cannot creep ahead.
  local interval = math.ceil(1000 / tonumber(settings.rate) * 16384) / 16384
  local burst = tonumber(settings.burst) or 1
  return {perSecond = settings.rate, burst = burst, interval = interval, slack = (burst - 1) * interval}
end

-- furthest returns the most that a tat can be under a limit. One beyond it was left by a lower rate.
function Rate.furthest(limit)
  return Clock.fine + Rate.LEAD + limit.slack + limit.interval
end

-- earliest returns when the next start may be.
function Rate.earliest(limit, row)
  return math.max(Clock.fine, row.tat - limit.slack)
end

-- room returns how many starts may be given out now, and when one more than `wanted` may.
function Rate.room(limit, row, wanted)
  local first = math.max(row.tat, Clock.fine) - limit.slack - Rate.LEAD
  local room = math.max(0, math.floor((Clock.fine - first) / limit.interval) + 1)
  return room, math.max(Clock.now + 1, math.ceil(Clock.EPOCH + first + wanted * limit.interval))
end

function Rate.spend(limit, row, start)
  row.tat = math.max(row.tat, start) + limit.interval
end

return Rate
