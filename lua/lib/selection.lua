-- Decides who goes next in a queue, for tickets and for HTTP leases alike. Priorities rotate.
-- Within one, the lane with the lowest level goes first, and the lowest virtual time breaks a tie.
local Clock = require('clock')
local Lanes = require('lanes')
local Priorities = require('priorities')
local Queues = require('queues')
local Redis = require('redis')
local Reindex = require('reindex')
local Tenants = require('tenants')

local Selection = {}

local READ = 250 -- the most lanes of one priority that one selection looks at
local TURN = 3 -- milliseconds

local function before(a, b)
  return a.rank < b.rank or (a.rank == b.rank and a.virtualTime < b.virtualTime)
end

-- A ready list is the ready lanes of one priority, in order. `fresh` are read from Redis as they are
-- needed, and `again` have had a turn in this selection and can take another.
local function newReadyList(queue, priority)
  return {
    key = Reindex.readyKey(queue, priority), size = math.min(queue[priority.ready], READ),
    fresh = {}, read = 0, again = {},
  }
end

local function hasLane(list)
  return list.read < list.size or #list.fresh > 0 or #list.again > 0
end

-- Both lists keep their first lane at the end.
local function popLane(list, turns)
  if #list.fresh == 0 and list.read < list.size then
    local members = redis.call('ZRANGE', list.key, list.read, math.min(list.read + turns, list.size) - 1)
    local names = {}
    for i, member in ipairs(members) do
      names[#members + 1 - i] = Reindex.laneOf(member)
    end
    list.fresh = Lanes.list(names)
    list.read = list.read + #members
    for _, lane in ipairs(list.fresh) do
      lane.rank = lane.level
    end
  end
  local fresh, again = list.fresh[#list.fresh], list.again[#list.again]
  return table.remove(fresh and not (again and before(again, fresh)) and list.fresh or list.again)
end

local function pushLane(list, lane)
  lane.rank = Lanes.level(lane)
  local i = 1
  while list.again[i] and before(lane, list.again[i]) do
    i = i + 1
  end
  table.insert(list.again, i, lane)
end

-- charge records that n jobs of a lane are out, or with a negative n that they came back unstarted.
function Selection.charge(lane, contenders, n)
  lane.out = lane.out + n
  lane.queue.out = lane.queue.out + n
  lane.virtualTime = (lane.virtualTime or 0) + n / Tenants.limits(lane.tenant).weight
  Priorities.charge(lane.queue, lane.priority, contenders, n)
end

-- stride returns how many jobs one turn is worth. Among many tenants with quick jobs it is about
-- TURN of work, since a message for each job would cost more than the job.
local function stride(queue)
  local lanes = queue.readyHigh + queue.readyNormal + queue.readyLow
  return lanes == 1 and math.huge or math.max(1, math.floor(math.min(TURN * Queues.pace(queue, 0), lanes / 8, 32)))
end

-- take gives a lane one turn of up to `most` jobs. It returns how many it took.
local function take(pick, most, contenders)
  local lane = pick.lane
  local n = math.min(most, (Lanes.room(lane)))
  if pick.count + n > 1 then -- a ready lane has at least one
    pick.due = pick.due or Redis.countUpTo(lane.key, Clock.nowText)
    n = math.min(n, pick.due - pick.count)
  end
  if n <= 0 or lane.nextRunAt > Clock.now then
    return 0
  end
  local virtualClock = lane.priority.virtualClock
  lane.queue[virtualClock] = math.max(lane.queue[virtualClock], lane.virtualTime)
  Selection.charge(lane, contenders, n)
  pick.count = pick.count + n
  pick.contenders = contenders
  return n
end

local function contendersIn(lists)
  local contenders = ''
  for _, priority in ipairs(Priorities) do
    contenders = hasLane(lists[priority]) and contenders .. priority.letter or contenders
  end
  return contenders
end

-- pick takes up to `room` due jobs out of a queue's lanes and counts them as out. It returns a list
-- of {lane, ids, contenders}, in the order of their first turns. What went before must be committed.
function Selection.pick(queue, room)
  room = math.min(room, (Queues.room(queue)))
  if room <= 0 or not Queues.isOpen(queue) then
    return {}
  end
  local lists, byLane, picks = {}, {}, {}
  for _, priority in ipairs(Priorities) do
    lists[priority] = newReadyList(queue, priority)
  end
  local most, contenders = stride(queue), contendersIn(lists)
  while room > 0 and contenders ~= '' do
    local list = lists[Priorities.choose(queue, contenders)]
    local lane = Lanes.change(popLane(list, math.floor(room / most) + 1))
    local pick = byLane[lane] or {lane = lane, count = 0}
    local n = take(pick, math.min(most, room), contenders)
    if n > 0 then
      picks[#picks + 1] = not byLane[lane] and pick or nil
      byLane[lane] = pick
      room = room - n
      pushLane(list, lane)
    elseif not hasLane(list) then
      contenders = contendersIn(lists)
    end
  end
  for _, pick in ipairs(picks) do
    pick.ids = redis.call('ZRANGE', pick.lane.key, 0, pick.count - 1)
    Redis.write('ZREMRANGEBYRANK', pick.lane.key, 0, pick.count - 1)
    pick.lane.nextRunAtUnknown = true
  end
  return picks
end

return Selection
