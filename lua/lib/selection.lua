-- Decides who goes next in a queue, for tickets and for HTTP leases alike. Priorities rotate.
-- Within one, the lane with the lowest level goes first, and the lowest virtual time breaks a tie.
local Clock = require('clock')
local Lanes = require('lanes')
local Priorities = require('priorities')
local Queues = require('queues')
local Redis = require('redis')
local Reindex = require('reindex')
local Rows = require('rows')

local Selection = {}

local READ = 250 -- the most lanes of one priority that one selection looks at
local TURN = 3 -- milliseconds

local function before(a, b)
  if a.rank ~= b.rank then
    return a.rank < b.rank
  elseif a.virtualTime ~= b.virtualTime then
    return a.virtualTime < b.virtualTime
  end
  return a.name < b.name
end

-- A ready list is the ready lanes of one priority. Those that this script has changed are in `known`, and the
-- others are read into `fresh` as they are needed. Both keep their first lane at the end.
local function newReadyList(queue, priority)
  return {
    queue = queue, priority = priority, size = math.min(queue[priority.ready], READ), read = 0, fresh = {}, known = {},
    unread = queue[priority.ready], -- lanes in Redis's set that are not changed
  }
end

local function hasLane(list)
  return list.known[1] or list.fresh[1] or (list.unread > 0 and list.read < list.size)
end

local function readLanes(list, count)
  local key = Reindex.readyKey(list.queue, list.priority)
  local last = math.min(list.read + count, list.size)
  local names = Redis.range(key, Clock.text(list.read), Clock.text(last - 1))
  list.read = last
  for i = 1, #names do
    names[i] = Reindex.laneOf(names[i])
  end
  local lanes = Rows.list(Lanes, names)
  for i = #lanes, 1, -1 do
    local lane = lanes[i]
    if not lane.changed then
      lane.rank = lane.level
      list.fresh[#list.fresh + 1] = lane
      list.unread = list.unread - 1
    end
  end
end

-- popLane returns the lane whose turn it is, or nil. About `turns` more are expected.
local function popLane(list, turns)
  while not list.fresh[1] and list.unread > 0 and list.read < list.size do
    readLanes(list, turns)
    turns = 2 * turns
  end
  local fresh, known = list.fresh[#list.fresh], list.known[#list.known]
  if fresh and not (known and before(known, fresh)) then
    return table.remove(list.fresh)
  end
  return table.remove(list.known)
end

local function pushLane(list, lane)
  lane.rank = Lanes.level(lane)
  local known = list.known
  local low, high = 1, #known + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if before(lane, known[middle]) then
      low = middle + 1
    else
      high = middle
    end
  end
  table.insert(known, low, lane)
end

-- readyLists returns a queue's lists by priority, and how many lanes they have.
local function readyLists(queue)
  local lists, count = {}, 0
  for _, priority in ipairs(Priorities) do
    lists[priority] = newReadyList(queue, priority)
  end
  for _, lane in ipairs(queue.changedLanes) do
    local list = lists[lane.priority or false]
    if lane.readyAs ~= '' then
      list.unread = list.unread - 1
    end
    if list and lane.due > 0 and Lanes.room(lane) > 0 then
      Reindex.catchUp(lane)
      pushLane(list, lane)
    end
  end
  for _, list in pairs(lists) do
    count = count + list.unread + #list.known
  end
  return lists, count
end

-- stride returns how many jobs one turn is worth. With quick jobs it is up to TURN of the queue's work, since
-- a message for each job would cost more than the job: more among many lanes, or when each gets several turns anyway.
local function stride(queue, lanes, room)
  if lanes == 1 then
    return math.huge
  end
  local worth = math.max(lanes / 8, room / (2 * lanes))
  return math.max(1, math.floor(math.min(TURN * Queues.pace(queue, 0), worth, 32)))
end

local function contendersIn(lists)
  local contenders = ''
  for _, priority in ipairs(Priorities) do
    if hasLane(lists[priority]) then
      contenders = contenders .. priority.letter
    end
  end
  return contenders
end

-- pick takes up to `room` due jobs out of a queue's lanes and counts them as out. It returns a list
-- of {lane, ids, contenders}, in the order of their first turns. Commit.beforePicking must go first.
function Selection.pick(queue, room)
  room = math.min(room, (Queues.room(queue)))
  if room <= 0 then
    return {}
  end
  local lists, lanes = readyLists(queue)
  local byLane, picks = {}, {}
  local most, contenders = stride(queue, lanes, room), contendersIn(lists)
  while room > 0 and contenders ~= '' do
    local list = lists[Priorities.choose(queue, contenders)]
    local lane = popLane(list, math.floor(room / most) + 1)
    local n = lane and math.min(most, room, Lanes.change(lane).due, (Lanes.room(lane))) or 0
    if n > 0 then
      if not byLane[lane] then
        byLane[lane] = {lane = lane, count = 0, contenders = '', ids = false}
        picks[#picks + 1] = byLane[lane]
      end
      byLane[lane].count = byLane[lane].count + n
      byLane[lane].contenders = contenders
      local virtualClock = lane.priority.virtualClock
      queue[virtualClock] = math.max(queue[virtualClock], lane.virtualTime)
      Lanes.charge(lane, contenders, n)
      lane.due = lane.due - n
      room = room - n
      if lane.due > 0 then
        pushLane(list, lane)
      end
    end
    if not hasLane(list) then
      contenders = contendersIn(lists)
    end
  end
  for _, pick in ipairs(picks) do
    pick.ids = Lanes.take(pick.lane, pick.count)
    if #pick.ids < pick.count then
      Lanes.charge(pick.lane, pick.contenders, #pick.ids - pick.count)
    end
  end
  return picks
end

return Selection
