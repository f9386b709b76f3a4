-- A lane holds the waiting jobs of one tenant, queue and priority. Its name joins those three.
local Keys = require('keys')
local Priorities = require('priorities')
local Queues = require('queues')
local Rate = require('rate')
local Rows = require('rows')
local Tenants = require('tenants')

local SEPARATOR = '\31' -- no name has a control character

local Lanes = Rows.new(Keys.lanes, {
  'waiting', 0, 'running', 0,
  'out', 0, -- tickets
  'nextRunAt', false, -- the earliest run time in the sorted set
  'virtualTime', false, -- its starts so far, divided by its tenant's weight
  -- Where reindex.lua has entered it.
  'indexedRunAt', false, 'member', '', 'level', false, 'timer', false, 'throttled', false,
}, function(lanes)
  local tenants, queues = {}, {}
  for i, lane in ipairs(lanes) do
    local separator = string.find(lane.name, SEPARATOR, 1, true)
    tenants[i] = string.sub(lane.name, 1, separator - 1)
    queues[i] = string.sub(lane.name, separator + 1, -3)
  end
  tenants[#tenants + 1] = Tenants.DEFAULTS
  Tenants.load(tenants)
  Queues.load(queues)
  for i, lane in ipairs(lanes) do
    lane.tenant = Tenants.get(tenants[i])
    lane.queue = Queues.get(queues[i])
    lane.priority = Priorities.byLetter[string.sub(lane.name, -1)]
    lane.key = Keys.lane(lane.name)
  end
end)

Lanes.SEPARATOR = SEPARATOR

function Lanes.name(tenantName, queueName, letter)
  return tenantName .. SEPARATOR .. queueName .. SEPARATOR .. letter
end

-- list returns the lanes of the given names.
function Lanes.list(names)
  Lanes.load(names)
  local lanes = {}
  for i = 1, #names do
    lanes[i] = Lanes.get(names[i])
  end
  return lanes
end

-- range returns the ends, for ZRANGE, of the names that start with a tenant's.
function Lanes.range(tenant)
  return '[' .. tenant.name .. SEPARATOR, '(' .. tenant.name .. ' '
end

-- of returns a tenant's lanes in a sorted set of lane names.
function Lanes.of(tenant, key)
  local from, to = Lanes.range(tenant)
  return Lanes.list(redis.call('ZRANGE', key, from, to, 'BYLEX'))
end

-- change marks a lane, its tenant and its queue for commit.
function Lanes.change(lane)
  if not lane.changed then
    lane.changed = true
    Lanes.touch(lane)
    Tenants.touch(lane.tenant)
    Queues.touch(lane.queue)
  end
  return lane
end

-- room returns how many more of a lane's jobs its tenant's limits let out, and when that may grow
-- by itself. Tickets count only in their own queue, so that they never hold up another.
function Lanes.room(lane)
  local tenant = lane.tenant
  local room, later = Tenants.slots(tenant, lane.queue.name)
  local rate = tenant.limits.rate
  if room <= 0 or (room == math.huge and not rate) then
    return room, later
  end
  local names, out = {}, 0
  for i, priority in ipairs(Priorities) do
    names[i] = Lanes.name(tenant.name, lane.queue.name, priority.letter)
  end
  for _, sibling in ipairs(Lanes.list(names)) do
    out = out + sibling.out
  end
  if rate and room > out then
    local starts, more = Rate.room(rate, tenant, out)
    return math.min(room, starts) - out, more
  end
  return room - out, later
end

-- level ranks a lane by its leases and tickets, for its tenant's weight. The lowest goes first.
function Lanes.level(lane)
  return math.floor((lane.running + lane.out) / Tenants.limits(lane.tenant).weight)
end

function Lanes.commit()
  Lanes.save(function(lane) return lane.waiting + lane.running + lane.out > 0 end, Keys.laneNames)
end

return Lanes
