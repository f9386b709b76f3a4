-- The shard's own row, and the numbers that it gives out.
local Clock = require('clock')
local Keys = require('keys')
local Rows = require('rows')

local Shard = {number = tonumber(ARGV[1]), count = tonumber(ARGV[2])}

-- Job ids, lease numbers and dispatch ids are encoded in this many hexadecimal digits:
-- they then sort as text, join without a delimiter, and fit Redis's 16-byte strings.
Shard.WIDTH = 14

local SLOTS = 32
Shard.SLOTS = SLOTS

local format = string.format

local rows = Rows.new(Keys.shard, {
  'last', 0, -- the last n given out
  'seen', 0, -- the latest time at which a job moved; see due_histogram.lua
  'filled', 0, -- jobs ever entered in pages; see pages.lua
  'recheck', '', -- how far the throttled lanes have been checked against new tenant defaults
})

function Shard.row()
  return rows.get('row')
end

function Shard.change()
  return rows.touch(Shard.row())
end

local least = (Clock.now - Clock.EPOCH) * 128
local shard

local base, start, ends = nil, nil, {}

-- encode is format('%014x'), which is slow, for numbers that mostly differ in their last two digits.
local function encode(number)
  local low = number % 256
  if number - low ~= base then
    base = number - low
    start = format('%012x', base / 256)
  end
  ends[low] = ends[low] or format('%02x', low)
  return start .. ends[low]
end

-- allocate returns a number above all earlier ones, whose remainder by SLOTS is slot. Since it follows
-- the clock, a replica that missed the last writes does not give one out again. Those that one script
-- allocates are consecutive.
function Shard.allocate(slot)
  shard = shard or Shard.change()
  local n = shard.last < least and least or shard.last + 1
  shard.last = n
  return encode(n * SLOTS + slot)
end

-- reserve makes sure that only numbers above one are given out from now on.
function Shard.reserve(number)
  local row = Shard.change()
  row.last = math.max(row.last, math.floor(number / SLOTS))
end

-- split appends the numbers that are joined in text to a list, or to a new one.
function Shard.split(text, numbers)
  numbers = numbers or {}
  local n, sub, width = #numbers, string.sub, Shard.WIDTH
  for i = 1, #text / width do
    numbers[n + i] = sub(text, (i - 1) * width + 1, i * width)
  end
  return numbers
end

function Shard.save()
  rows.save(function() return true end)
end

return Shard
