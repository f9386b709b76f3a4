-- A set of counters is a hash of counts by name, which has a bounded size and expires. The time at
-- which it expires is also one of its fields, since miniredis expires nothing.
local Args = require('args')
local Clock = require('clock')
local Redis = require('redis')
local Rows = require('rows')

local Counters = {}

local EXPIRY = '\1' -- the field that holds the expiry
local PEAK, REST, MAX_NAMES = Layout.CounterPeak, Layout.CounterRest, Layout.MaxCounterNames

local expiries = {} -- by key, for commit to set

function Counters.key(name)
  return Redis.prefix .. Layout.KeyCounters .. name
end

-- expiry returns when a set expires, or false if it has expired or does not exist.
function Counters.expiry(key)
  local expiresAt = tonumber(redis.call('HGET', key, EXPIRY) or 0)
  if expiresAt <= Clock.now then
    return false
  end
  return expiresAt
end

function Counters.setExpiry(key, expiresAt)
  Redis.write('HSET', key, EXPIRY, Clock.text(expiresAt))
  expiries[key] = expiresAt
end

-- A ring is `length` sets, each of which counts for `step` milliseconds and is reused when the ring comes round.
-- ringSlot returns the key and the expiry of the set that counted some steps before the current one.
function Counters.ringSlot(ring, step, length, stepsAgo)
  local number = math.floor(Clock.now / step) - stepsAgo
  local key = Counters.key(ring .. ':' .. number % length)
  local expiresAt = (number + length) * step
  return key, expiresAt
end

-- read returns a list of name, count, name, count and so on. It is empty unless the set has the given expiry.
function Counters.read(key, expiresAt)
  if not expiresAt or Counters.expiry(key) ~= expiresAt then
    return {}
  end
  local fields = redis.call('HGETALL', key)
  local counts = {}
  for i = 1, #fields, 2 do
    if fields[i] ~= EXPIRY then
      table.insert(counts, fields[i])
      table.insert(counts, fields[i + 1])
    end
  end
  return counts
end

-- readAmounts takes a list of names, each with an amount, from the arguments. It adds REST if that is missing.
local function readAmounts()
  local names = {}
  local amounts = {}
  for i = 1, Args.number() do
    names[i] = Args.text()
    amounts[names[i]] = Args.number()
  end
  if not amounts[REST] then
    table.insert(names, REST)
    amounts[REST] = 0
  end
  return names, amounts
end

-- sum adds amounts to the counts stored under the same names, in a set that has `size` names.
-- It returns the new counts by name, and the new size.
local function sum(names, amounts, stored, size)
  local sums = {}
  for i, name in ipairs(names) do
    local before = tonumber(stored[i] or 0)
    local target = name
    if not stored[i] and size >= MAX_NAMES then
      target = REST
    end
    if target == PEAK then
      sums[target] = math.max(before, amounts[name])
    else
      sums[target] = (sums[target] or 0) + before + amounts[name]
    end
    if stored[i] then
      size = size - 1
    end
    if sums[target] > 0 then
      size = size + 1
    end
  end
  return sums, size
end

-- add takes a list of names and amounts from the arguments, and buffers their addition to a set.
-- A set with another expiry starts again from empty. One whose counts all come to zero is removed.
function Counters.add(key, expiresAt)
  local names, amounts = readAmounts()
  local isNew = Counters.expiry(key) ~= expiresAt
  local stored = {}
  local sizeBefore = 0
  if not isNew then
    stored = Redis.many('HMGET', key, names)
    sizeBefore = redis.call('HLEN', key) - 1 -- less EXPIRY
  end

  local sums, size = sum(names, amounts, stored, sizeBefore)
  for name, count in pairs(sums) do
    if count > 0 then
      Redis.write('HSET', key, name, Clock.text(count))
    else
      Redis.write('HDEL', key, name)
    end
  end
  if isNew or size == 0 then
    Redis.write('UNLINK', key) -- a flush sends removals first
  end
  if isNew and size > 0 then
    Counters.setExpiry(key, expiresAt)
  end
end

-- commit sends all buffered writes. A full Redis takes them too.
function Counters.commit()
  Rows.commit()
  for key, expiresAt in pairs(expiries) do
    redis.call('PEXPIRE', key, Clock.text(expiresAt - Clock.now))
  end
end

return Counters
