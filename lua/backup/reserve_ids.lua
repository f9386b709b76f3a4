-- Makes sure that the shard gives out no id, lease or dispatch id up to some number.
--
-- Arguments: that number, or 0 to change nothing.
-- Reply: now; and highest, a number that none given out so far is above.
local Args = require('args')
local Clock = require('clock')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local number = Args.number()
if number > 0 then
  Shard.reserve(number)
  Rows.commit()
end
return Redis.named({now = Clock.now, highest = (Shard.row().last + 1) * Layout.Slots - 1})
