-- A tally is a hash of counts by name, of bounded size, that ends by itself. The time at which it
-- ends is one of its fields as well as its expiry, since miniredis expires nothing.
local Args = require('args')
local Clock = require('clock')
local Keys = require('keys')
local Redis = require('redis')

local Counters = {}

local ENDS = '\1'
local PEAK = '\2' -- keeps the greatest of its counts, and not their sum
local REST = '' -- takes the counts of the names that there is no room for
local MOST = 500 -- names

local expiries = {}

-- ending returns when a tally ends, or false if it has.
function Counters.ending(key)
  local ends = tonumber(redis.call('HGET', key, ENDS) or 0)
  return ends > Clock.now and ends
end

-- keep buffers a tally's end.
function Counters.keep(key, ends)
  Redis.write('HSET', key, ENDS, Clock.text(ends))
  expiries[key] = ends
end

-- slot returns the key and the end of one of a ring of tallies, each of which takes the counts of a
-- step of time. It is so many steps before the present one, and ends as its key is needed again.
function Counters.slot(ring, step, length, back)
  local number = math.floor(Clock.now / step) - back
  return Keys.tally(ring .. ':' .. number % length), (number + length) * step
end

-- read returns names and counts in turn, or nothing unless the tally has that end.
function Counters.read(key, ends)
  local counts, fields = {}, ends and Counters.ending(key) == ends and redis.call('HGETALL', key) or {}
  for i = 1, #fields, 2 do
    if fields[i] ~= ENDS then
      counts[#counts + 1] = fields[i]
      counts[#counts + 1] = fields[i + 1]
    end
  end
  return counts
end

-- add reads a list of names and counts from the arguments, and buffers the sums. A tally with another
-- end starts afresh, and one whose counts all come to nothing is removed.
function Counters.add(key, ends)
  local amounts = {}
  local names = Args.list(function()
    local name = Args.text()
    amounts[name] = Args.number()
    return name
  end)
  names[#names + 1] = not amounts[REST] and REST or nil
  local fresh = Counters.ending(key) ~= ends
  local stored = fresh and {} or Redis.many('HMGET', key, names)
  local size, sums = fresh and 0 or redis.call('HLEN', key) - 1, {}
  for i, name in ipairs(names) do
    local before, amount = tonumber(stored[i] or 0), amounts[name] or 0
    if not stored[i] and size >= MOST then
      name = REST
    end
    local sum = name == PEAK and math.max(before, amount) or (sums[name] or 0) + before + amount
    size = size + (sum > 0 and 1 or 0) - (stored[i] and 1 or 0)
    sums[name] = sum
  end

  for name, sum in pairs(sums) do
    Redis.write(sum > 0 and 'HSET' or 'HDEL', key, name, sum > 0 and Clock.text(sum) or nil)
  end
  if fresh or size == 0 then
    Redis.write('DEL', key)
  end
  if fresh and size > 0 then
    Counters.keep(key, ends)
  end
end

-- commit sends all buffered writes, which a full Redis takes too.
function Counters.commit()
  Redis.flush()
  for key, ends in pairs(expiries) do
    redis.call('PEXPIRE', key, Clock.text(ends - Clock.now))
  end
end

return Counters
