-- Gives a shard the stretch of a queue's rate that limit/reserve_rate.lua lent it.
--
-- Arguments: the queue, and the reply of limit/reserve_rate.lua.
local Args = require('args')
local Commit = require('commit')
local Reservations = require('rate_reservations')
local Queues = require('queues')

local name, rate, from, ending = Args.take(4)
local queue = Queues.get(name)
if queue.rate == rate then -- or it has been changed meanwhile
  Reservations.accept(queue, tonumber(from), tonumber(ending))
  queue.wasOpen = false -- wakes the HTTP workers
  Commit.last()
end
return 'ok'
