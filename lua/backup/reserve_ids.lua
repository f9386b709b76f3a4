-- Makes sure that the shard gives out no id, lease or dispatch id up to some number.
--
-- Arguments: that number, or 0 to change nothing.
-- Reply: the time, and a number that none given out so far is above.
local Args = require('args')
local Clock = require('clock')
local Redis = require('redis')
local Shard = require('shard')

local number = Args.number()
if number > 0 then
  Shard.reserve(number)
  Shard.save()
  Redis.flush()
end
return {Clock.now, (Shard.row().last + 1) * Shard.SLOTS - 1}
