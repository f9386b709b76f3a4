-- Changes a queue's settings. Every shard has a copy.
--
-- Arguments: the name, and the changes (see settings.lua).
-- Reply: 'ok', or 'queues' if there are too many.
local Args = require('args')
local Commit = require('commit')
local Queues = require('queues')
local Settings = require('settings')

local queue = Queues.get(Args.text())
if not Queues.admit(queue) then
  return 'queues'
end
local rate, burst = queue.rate, queue.burst
Settings.change(Queues.touch(queue))
if queue.rate ~= rate or queue.burst ~= burst then
  Queues.changeRate(queue)
end
Commit.last()
return 'ok'
