-- Reads queues. Their counts of due jobs should be fresh: see recount_lanes.lua.
--
-- Arguments: a name, and how many queues to read after it, or 0 to read that one.
-- Reply: for each: name; row; and dueFor, the milliseconds for which its oldest job has been due.
local Args = require('args')
local Clock = require('clock')
local Queues = require('queues')
local Redis = require('redis')
local Rows = require('rows')

local name, limit = Args.take(2)
local names = limit == '0' and {name} or Rows.names(Queues, '(' .. name, '+', limit)

local reply = {}
for i, queue in ipairs(Rows.list(Queues, names)) do
  local oldest = queue.waiting > queue.future and Redis.firstScore(Redis.prefix .. Layout.KeyOldest .. queue.name)
  reply[i] = Redis.named({name = queue.name, row = queue.stored, dueFor = oldest and math.max(0, Clock.now - oldest)})
end
return reply
