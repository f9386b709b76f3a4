-- Gives a shard the period of a queue's rate that limit/reserve_rate.lua reserved for it.
--
-- Arguments: the queue, and the rate, from and ending of limit/reserve_rate.lua.
local Args = require('args')
local Commit = require('commit')
local Queues = require('queues')
local Reservations = require('rate_reservations')

local name, rate, from, ending = Args.take(4)
local queue = Queues.get(name)
if queue.limit and queue.limit.perSecond == rate then -- or it has been changed meanwhile
  Reservations.apply(queue, tonumber(from), tonumber(ending))
  queue.wasOpen = false -- wakes the HTTP workers
  Commit.last()
end
return 'ok'
