-- Has throttled lanes placed again when their tenant's limits may let more jobs start.
local Clock = require('clock')
local Lanes = require('lanes')
local Queues = require('queues')
local Redis = require('redis')
local Reindex = require('reindex')
local Rows = require('rows')
local Shard = require('shard')
local Tenants = require('tenants')

local Throttling = {}

local WOKEN = 24 -- lanes of one tenant, in one script
local RECHECKED = 100
local RESERVED_FOR = 100 -- milliseconds for which a freed slot waits for the queue whose turn it is

-- nextLanes returns the first of a tenant's throttled lanes, going round from the queue that freed a slot.
local function nextLanes(tenant, limit)
  local from, to = Tenants.range(tenant)
  if not tenant.freedIn then
    return Rows.list(Lanes, Redis.range(Reindex.THROTTLED, from, to, 'BYLEX', 'LIMIT', '0', limit))
  end
  local middle = Lanes.name(tenant.name, tenant.freedIn.name, '~') -- after the letter of any priority
  local names = Redis.range(Reindex.THROTTLED, '(' .. middle, to, 'BYLEX', 'LIMIT', '0', limit)
  if #names < limit then
    for _, name in ipairs(Redis.range(Reindex.THROTTLED, from, '(' .. middle, 'BYLEX', 'LIMIT', '0', limit - #names)) do
      names[#names + 1] = name
    end
  end
  return Rows.list(Lanes, names)
end

-- offer keeps the slot that a capped tenant has freed for the next of its queues that has a
-- worker waiting. The queue that freed it would otherwise always be first to ask again.
local function offer(tenant, lanes)
  for _, lane in ipairs(lanes) do
    if lane.queue ~= tenant.freedIn and Queues.attended(lane.queue) then
      tenant.reservedFor = lane.queue.name
      tenant.reservedUntil = Clock.now + RESERVED_FOR
      return
    end
  end
end

-- wake marks as changed a bounded number of the throttled lanes of each loosened tenant. The next lane is
-- deferred: if it has room, it gets a timer that has run out, which loosens its tenant again in a later script.
function Throttling.wake()
  for _, tenant in ipairs(Tenants.loosened) do
    local lanes = nextLanes(tenant, WOKEN + 1)
    if lanes[WOKEN + 1] then
      lanes[WOKEN + 1].deferred = true
    end
    for _, lane in ipairs(lanes) do
      Lanes.change(lane)
    end
    if tenant.freedIn and tenant.reservedUntil <= Clock.now and Tenants.limits(tenant).maxRunning then
      offer(tenant, lanes)
    end
    tenant.isLoosened = false
    tenant.freedIn = false
  end
  Tenants.loosened = {}
end

-- recheck marks as changed the next of all the throttled lanes, which new tenant defaults may let go. The sweeper
-- goes on from where the last call stopped. It returns whether there are more.
function Throttling.recheck(from)
  local lanes = Rows.list(Lanes, Redis.range(Reindex.THROTTLED, from, '+', 'BYLEX', 'LIMIT', '0', RECHECKED))
  for _, lane in ipairs(lanes) do
    Lanes.change(lane)
  end
  local last = lanes[RECHECKED]
  Shard.change().recheck = last and '(' .. last.name or ''
  return last ~= nil
end

return Throttling
