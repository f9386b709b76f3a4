-- Rates, by the generic cell rate algorithm. A row's `tat` is the time, on Clock.fine, at
-- which its next start would come if starts were evenly spaced. A burst may run ahead of it.
local Clock = require('clock')

local Rate = {}

-- A lease may be given out this long before its start, which its worker waits for. With a
-- burst of 1, every moment between a start falling due and its claim would be lost otherwise.
Rate.LEAD = 10

Rate.ERROR = 0.0001 -- what storing a time may round off

function Rate.text(time)
  return string.format('%.6f', time)
end

-- new returns the limit for a rate per second, given as text, or false when that is ''.
function Rate.new(rate, burst)
  if rate == '' then
    return false
  end
  -- Rounded up to a fraction that adds without error, so that many starts in a row cannot creep ahead.
  local interval = math.ceil(1000 / tonumber(rate) * 16384) / 16384
  return {interval = interval, slack = ((burst or 1) - 1) * interval}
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
