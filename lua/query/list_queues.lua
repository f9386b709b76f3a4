-- Reads queues.
--
-- Arguments: a list of names; if it is empty, every queue.
-- Reply: for each: name; its counts of waiting, due, running, succeeded, dead, cancelled and expired
--   jobs; the milliseconds for which its oldest job has been due; rate, burst and paused, or ''.
local Args = require('args')
local Clock = require('clock')
local DueHistogram = require('due_histogram')
local Keys = require('keys')
local Queues = require('queues')
local Redis = require('redis')

local names = Args.list(Args.text)
if #names == 0 then
  names = redis.call('HKEYS', Keys.queues)
end
Queues.load(names)

local passed, reply = DueHistogram.passed(), {}
for i, name in ipairs(names) do
  local q = Queues.get(name)
  local due = q.waiting - q.future + (passed[name] or 0)
  local oldest = due > 0 and Redis.firstScore(Keys.queueLanes(name)) or Clock.now
  reply[i] = {
    name, q.waiting, due, q.running, q.succeeded, q.dead, q.cancelled, q.expired,
    math.max(0, Clock.now - oldest), q.rate, q.burst or '', q.paused or '',
  }
end
return reply
