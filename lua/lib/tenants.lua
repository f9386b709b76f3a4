-- A tenant's row: its counts, its settings, and what those allow.
local Clock = require('clock')
local Expirations = require('expirations')
local Keys = require('keys')
local Rate = require('rate')
local Rows = require('rows')

local Tenants = Rows.new(Keys.tenants, {
  'waiting', 0, 'running', 0, 'succeeded', 0, 'dead', 0, 'cancelled', 0, 'expired', 0,
  'throttled', 0, -- how many of its lanes are throttled
  'tat', 0,
  'reservedFor', '', 'reservedUntil', 0, -- a queue for which one slot under the cap is kept, briefly
  'maxRunning', false, 'maxWaiting', false, 'weight', false, 'paused', false, 'rate', '', 'burst', false,
  'erasing', '', -- see erasure.lua
})

-- The row of the tenant defaults. No tenant has this name.
Tenants.DEFAULTS = ''

-- limits returns the settings in force: the tenant's own, or else the defaults.
function Tenants.limits(tenant)
  if not tenant.limits then
    local defaults = Tenants.get(Tenants.DEFAULTS)
    tenant.limits = {
      maxRunning = tenant.maxRunning or defaults.maxRunning,
      maxWaiting = tenant.maxWaiting or defaults.maxWaiting,
      weight = tenant.weight or defaults.weight or 1,
      paused = (tenant.paused or defaults.paused) == 1 or tenant.erasing ~= '',
      rate = Rate.new(tenant.rate ~= '' and tenant.rate or defaults.rate, tenant.burst or defaults.burst),
    }
    if tenant.limits.rate and tenant.tat > Rate.furthest(tenant.limits.rate) + Rate.ERROR then
      Tenants.touch(tenant).tat = Rate.furthest(tenant.limits.rate)
    end
  end
  return tenant.limits
end

-- slots returns how many more leases the tenant's cap and pause allow in a queue, and
-- when that may grow by itself.
function Tenants.slots(tenant, queueName)
  local limits = tenant.limits or Tenants.limits(tenant)
  if limits.paused then
    return 0, false
  elseif not limits.maxRunning then
    return math.huge, false
  elseif tenant.reservedUntil > Clock.now and tenant.reservedFor ~= queueName then
    return limits.maxRunning - tenant.running - 1, tenant.reservedUntil
  end
  return limits.maxRunning - tenant.running, false
end

-- reset clears a tenant's settings.
function Tenants.reset(tenant)
  for _, column in ipairs({'maxRunning', 'maxWaiting', 'weight', 'paused', 'burst'}) do
    tenant[column] = false
  end
  tenant.rate = ''
  tenant.tat = 0
end

local function keep(t)
  if t.waiting + t.running + t.succeeded + t.dead + t.cancelled + t.expired > 0
    or t.maxRunning or t.maxWaiting or t.weight or t.paused or t.rate ~= '' or t.burst or t.erasing ~= '' then
    return true
  elseif t.tat > Clock.fine then -- forgetting it would give it a fresh burst
    Expirations.set(Expirations.TENANT, t.name, math.ceil(Clock.EPOCH + t.tat))
    return true
  end
  return false
end

function Tenants.commit()
  Tenants.save(keep, Keys.tenantNames)
end

return Tenants
