-- The shard's own row, and the numbers that it gives out.
local Clock = require('clock')
local Keys = require('keys')
local Rows = require('rows')

local Shard = {number = tonumber(ARGV[1]), count = tonumber(ARGV[2])}

-- Job ids, lease numbers and generations are spelled in this many hexadecimal digits:
-- they then sort as text, join without a delimiter, and fit Redis's 16-byte strings.
Shard.WIDTH = 14

local rows = Rows.new(Keys.shard, {
  'last', 0, -- the last n given out
  'seen', 0, -- the latest time at which a job moved; see calendar.lua
  'filled', 0, -- jobs ever entered in pages; see pages.lua
  'recheck', '', -- how far the held lanes have been checked against new tenant defaults
})

function Shard.row()
  return rows.get('row')
end

function Shard.change()
  return rows.touch(Shard.row())
end

local least = (Clock.now - Clock.EPOCH) * 128

-- allocate returns a number above all earlier ones, whose remainder by 32 is slot. Since it
-- follows the clock, a replica that missed the last writes does not give one out again.
function Shard.allocate(slot)
  local row = Shard.change()
  row.last = row.last < least and least or row.last + 1
  return string.format('%014x', row.last * 32 + slot)
end

-- split returns the numbers that are joined in text.
function Shard.split(text)
  local numbers = {}
  for i = 1, #text / Shard.WIDTH do
    numbers[i] = string.sub(text, (i - 1) * Shard.WIDTH + 1, i * Shard.WIDTH)
  end
  return numbers
end

function Shard.save()
  rows.save(function() return true end)
end

return Shard
