-- Redis's clock, the only one that decides anything. A script sees one instant.
local time = redis.call('TIME')
local seconds = tonumber(time[1])
local micros = tonumber(time[2])

local Clock = {EPOCH = 1767225600000} -- the start of 2026

-- Unix milliseconds, rounded down.
Clock.now = seconds * 1000 + math.floor(micros / 1000)
Clock.micros = seconds * 1000000 + micros
-- Milliseconds since EPOCH with their fraction, which rates need.
Clock.fine = seconds * 1000 - Clock.EPOCH + micros / 1000

-- text formats a whole number. Lua's own conversion keeps only 14 digits, and is slower.
function Clock.text(n)
  return string.format('%d', n)
end

Clock.nowText = Clock.text(Clock.now)

-- after returns the first millisecond at which a wait that starts now is over.
function Clock.after(wait)
  return wait > 0 and Clock.now + wait + 1 or Clock.now
end

-- read turns "@instant" or "+wait" into an instant. A wait counts from the end of the millisecond `from`.
function Clock.read(when, from)
  local n = tonumber(string.sub(when, 2))
  if string.byte(when) == 64 then -- '@'
    return n
  end
  return n > 0 and from + n + 1 or from
end

-- microsUntil returns how long a node should sleep to wake at the first of some instants, or -1
-- if they are all false.
function Clock.microsUntil(...)
  local first = math.huge
  for _, instant in ipairs({...}) do
    first = math.min(first, instant or first)
  end
  return first == math.huge and -1 or math.max(0, math.ceil((first - Clock.EPOCH - Clock.fine) * 1000))
end

return Clock
