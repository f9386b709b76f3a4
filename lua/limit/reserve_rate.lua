-- Reserves a period of a queue's rate for a shard. It runs in the first shard.
--
-- Arguments: a request (see rate_reservations.lua).
-- Reply: the queue's rate, and the period's start and end; or nothing if it has no rate.
local Args = require('args')
local Commit = require('commit')
local Queues = require('queues')
local Rate = require('rate')
local Reservations = require('rate_reservations')

local name, starts, leftFrom, leftUntil, missed = Args.take(5)
local queue = Queues.get(name)
if not queue.limit then
  return {}
end
local from, ending = Reservations.reserve(
  queue, tonumber(starts), tonumber(leftFrom), tonumber(leftUntil), missed == '1')
Commit.last()
return {queue.rate, Rate.text(from), Rate.text(ending)}
