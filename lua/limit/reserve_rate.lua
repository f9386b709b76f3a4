-- Reserves a period of a queue's rate for a shard. It runs in the first shard.
--
-- Arguments: a request's queue, starts, leftFrom, leftUntil and missed (see rate_reservations.lua).
-- Reply: the queue's rate, unless it has none; and the period, as from and ending.
local Args = require('args')
local Commit = require('commit')
local Queues = require('queues')
local Rate = require('rate')
local Redis = require('redis')
local Reservations = require('rate_reservations')

local name, starts, leftFrom, leftUntil, missed = Args.take(5)
local queue = Queues.get(name)
if not queue.limit then
  return {}
end
local from, ending = Reservations.reserve(
  queue, tonumber(starts), tonumber(leftFrom), tonumber(leftUntil), missed == '1')
Commit.last()
return Redis.named({rate = queue.limit.perSecond, from = Rate.text(from), ending = Rate.text(ending)})
