-- The shard's own row, and the numbers that it gives out.
local Clock = require('clock')
local Rows = require('rows')

local Shard = {number = tonumber(ARGV[1]), count = tonumber(ARGV[2])}

local format, sub = string.format, string.sub

local kind = Rows.define({
  letter = Layout.RowShard, decode = Layout.decodeShard, encode = Layout.encodeShard,
  keep = function() return true end,
})

function Shard.row()
  return kind.get('')
end

function Shard.change()
  return Rows.touch(kind.get(''))
end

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

local least = (Clock.now - Clock.EPOCH) * 128
local row

-- allocate returns an id above all earlier ones, whose remainder by the number of slots is slot, and its number.
-- Since numbers follow the clock, a replica that missed the last writes does not give one out again.
-- Those that one script allocates are consecutive.
function Shard.allocate(slot)
  if not row or not row.touched then
    row = Shard.change()
  end
  local n = row.last < least and least or row.last + 1
  row.last = n
  return encode(n * Layout.Slots + slot), n
end

-- numberOf returns the number of an id.
function Shard.numberOf(id)
  return math.floor(tonumber(id, 16) / Layout.Slots)
end

-- reserve makes sure that only ids above one, given as a number, are allocated from now on.
function Shard.reserve(id)
  local changed = Shard.change()
  changed.last = math.max(changed.last, math.floor(id / Layout.Slots))
end

-- split appends the ids that are joined in text to a list, or to a new one.
function Shard.split(text, ids)
  ids = ids or {}
  local n = #ids
  for last = Layout.IDWidth, #text, Layout.IDWidth do
    n = n + 1
    ids[n] = sub(text, last - Layout.IDWidth + 1, last)
  end
  return ids
end

return Shard
