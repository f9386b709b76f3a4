-- Brings some lanes' counts of due jobs up to now, and with them their tenants' and queues'. It then makes exact
-- the run time of the oldest due job of some queues.
--
-- Arguments: the queue to go on after, or ''; and 1 to see to the queues at all.
-- Reply: more, if it should be called again; and after, for that call.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Lanes = require('lanes')
local Queues = require('queues')
local Redis = require('redis')
local Reindex = require('reindex')
local Rows = require('rows')
local Timers = require('timers')

local LIMIT = 100

local after, withQueues = Args.take(2)
local _, moreTimers = Timers.promote(0)
local stale = Rows.list(Lanes, Redis.upTo(Reindex.RECOUNTS, Clock.nowText, LIMIT))
for _, lane in ipairs(stale) do
  Lanes.change(lane)
end
if moreTimers or #stale == LIMIT or withQueues ~= '1' then
  Commit.last()
  return Redis.named({more = moreTimers or #stale == LIMIT, after = after})
end
Commit.step()

local budget = LIMIT

-- A lane's oldestAt stays behind as its jobs start. refreshOldest corrects those that may be the queue's oldest.
local function refreshOldest(name)
  local oldest, rank = math.huge, 0
  while budget > 0 do
    local laneName = Redis.range(Reindex.OLDEST .. name, rank, rank)[1]
    local lane = laneName and Lanes.get(laneName)
    if not lane or lane.oldestAt >= oldest then
      return true
    end
    local actual = Redis.firstScore(lane.key) or lane.oldestAt
    if actual ~= lane.oldestAt then
      Lanes.change(lane).oldestAt = actual
    end
    oldest = math.min(oldest, actual)
    rank = rank + 1
    budget = budget - 1
  end
  return false
end

local names = Rows.names(Queues, '(' .. after, '+', LIMIT)
local more = #names == LIMIT
for _, name in ipairs(names) do
  if not refreshOldest(name) then
    more = true
    break
  end
  after = name
end
Commit.last()
return Redis.named({more = more, after = after})
