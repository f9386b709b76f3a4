-- Decides who goes next in a queue, for tickets and for HTTP leases alike. Priorities rotate.
-- Within one, the lane with the lowest level goes first, and the lowest turn breaks a tie.
local Clock = require('clock')
local Lanes = require('lanes')
local Reindex = require('reindex')
local Priorities = require('priorities')
local Queues = require('queues')
local Redis = require('redis')
local Tenants = require('tenants')

local Selection = {}

local READ = 250 -- the most lanes of one priority that one selection looks at
local TURN = 3 -- milliseconds

local function before(a, b)
  return a.rank < b.rank or (a.rank == b.rank and a.turn < b.turn)
end

-- A line is the ready lanes of one priority, in order. `fresh` are read from Redis as they are
-- needed, and `again` have had a turn in this selection and can take another.
local function newLine(queue, priority)
  return {
    key = Reindex.readyKey(queue, priority), size = math.min(queue[priority.ready], READ),
    fresh = {}, read = 0, again = {},
  }
end

local function hasLane(line)
  return line.read < line.size or #line.fresh > 0 or #line.again > 0
end

-- Both lists keep their first lane at the end.
local function popLane(line, turns)
  if #line.fresh == 0 and line.read < line.size then
    local members = redis.call('ZRANGE', line.key, line.read, math.min(line.read + turns, line.size) - 1)
    local names = {}
    for i, member in ipairs(members) do
      names[#members + 1 - i] = Reindex.laneOf(member)
    end
    line.fresh = Lanes.list(names)
    line.read = line.read + #members
    for _, lane in ipairs(line.fresh) do
      lane.rank = lane.level
    end
  end
  local fresh, again = line.fresh[#line.fresh], line.again[#line.again]
  return table.remove(fresh and not (again and before(again, fresh)) and line.fresh or line.again)
end

local function pushLane(line, lane)
  lane.rank = Lanes.level(lane)
  local i = 1
  while line.again[i] and before(lane, line.again[i]) do
    i = i + 1
  end
  table.insert(line.again, i, lane)
end

-- charge records that n jobs of a lane are out, or with a negative n that they came back unstarted.
function Selection.charge(lane, rivals, n)
  lane.out = lane.out + n
  lane.queue.out = lane.queue.out + n
  lane.turn = (lane.turn or 0) + n / Tenants.limits(lane.tenant).weight
  Priorities.charge(lane.queue, lane.priority, rivals, n)
end

-- stride returns how many jobs one turn is worth. Among many tenants with quick jobs it is about
-- TURN of work, since a message for each job would cost more than the job.
local function stride(queue)
  local lanes = queue.readyHigh + queue.readyNormal + queue.readyLow
  return lanes == 1 and math.huge or math.max(1, math.floor(math.min(TURN * Queues.pace(queue, 0), lanes / 8, 32)))
end

-- take gives a lane one turn of up to `most` jobs. It returns how many it took.
local function take(pick, most, rivals)
  local lane = pick.lane
  local n = math.min(most, (Lanes.room(lane)))
  if pick.count + n > 1 then -- a ready lane has at least one
    pick.due = pick.due or Redis.countUpTo(lane.key, Clock.nowText)
    n = math.min(n, pick.due - pick.count)
  end
  if n <= 0 or lane.head > Clock.now then
    return 0
  end
  local round = lane.priority.round
  lane.queue[round] = math.max(lane.queue[round], lane.turn)
  Selection.charge(lane, rivals, n)
  pick.count = pick.count + n
  pick.rivals = rivals
  return n
end

local function rivalsIn(lines)
  local rivals = ''
  for _, priority in ipairs(Priorities) do
    rivals = hasLane(lines[priority]) and rivals .. priority.letter or rivals
  end
  return rivals
end

-- pick takes up to `room` due jobs out of a queue's lanes and counts them as out. It returns a list
-- of {lane, ids, rivals}, in the order of their first turns. What went before must be committed.
function Selection.pick(queue, room)
  room = math.min(room, (Queues.room(queue)))
  if room <= 0 or not Queues.isOpen(queue) then
    return {}
  end
  local lines, byLane, picks = {}, {}, {}
  for _, priority in ipairs(Priorities) do
    lines[priority] = newLine(queue, priority)
  end
  local most, rivals = stride(queue), rivalsIn(lines)
  while room > 0 and rivals ~= '' do
    local line = lines[Priorities.choose(queue, rivals)]
    local lane = Lanes.change(popLane(line, math.floor(room / most) + 1))
    local pick = byLane[lane] or {lane = lane, count = 0}
    local n = take(pick, math.min(most, room), rivals)
    if n > 0 then
      picks[#picks + 1] = not byLane[lane] and pick or nil
      byLane[lane] = pick
      room = room - n
      pushLane(line, lane)
    elseif not hasLane(line) then
      rivals = rivalsIn(lines)
    end
  end
  for _, pick in ipairs(picks) do
    pick.ids = redis.call('ZRANGE', pick.lane.key, 0, pick.count - 1)
    Redis.write('ZREMRANGEBYRANK', pick.lane.key, 0, pick.count - 1)
    pick.lane.headUnknown = true
  end
  return picks
end

return Selection
