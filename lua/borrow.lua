-- Gives a shard the stretch of a queue's rate that lend.lua lent it.
--
-- Arguments: the queue, and the reply of lend.lua.
local Args = require('args')
local Commit = require('commit')
local Loans = require('loans')
local Queues = require('queues')

local name, rate, from, ending = Args.take(4)
local queue = Queues.get(name)
if queue.rate == rate then -- or it has been changed meanwhile
  Loans.accept(queue, tonumber(from), tonumber(ending))
  queue.wasOpen = false -- wakes the HTTP workers
  Commit.last()
end
return 'ok'
