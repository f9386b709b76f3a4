-- Issues tickets for due jobs, in every queue whose workers have room. A repeat issues others;
-- those whose reply was lost come back at their deadline.
--
-- Reply: the microseconds until there is more to do, or -1; the messages to publish, each a
--   lane, a dispatch id and joined job ids; and the reservations to fetch (see rate_reservations.lua).
local Clock = require('clock')
local Commit = require('commit')
local Keys = require('keys')
local Queues = require('queues')
local Redis = require('redis')
local Reindex = require('reindex')
local Reservations = require('rate_reservations')
local Tickets = require('tickets')

local QUEUES = 50

local names = Redis.upTo(Keys.dispatchQueue, Clock.nowText, QUEUES)
Queues.load(names)
for _, lane in ipairs((Reindex.promote())) do
  names[#names + 1] = lane.queue.name
end
Commit.step()

local messages, reservations, served = {}, {}, {}
for _, name in ipairs(names) do
  if not served[name] then
    served[name] = true
    local queue = Queues.get(name)
    if Queues.window(queue) > 0 then
      Reservations.request(queue, reservations)
      Tickets.issue(queue, messages)
    end
  end
end
Commit.last()

return {Clock.microsUntil(Redis.firstScore(Keys.timers), Redis.firstScore(Keys.dispatchQueue)), messages, reservations}
