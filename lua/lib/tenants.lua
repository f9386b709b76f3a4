-- A tenant's row: its counts, its settings, and what those allow.
local Clock = require('clock')
local Expirations = require('expirations')
local Rows = require('rows')
local Shard = require('shard')

local function keep(t)
  if t.waiting + t.running + t.succeeded + t.dead + t.cancelled + t.expired > 0
    or t.settings ~= '' or t.erasing ~= '' then
    return true
  elseif t.tat > Clock.fine then -- forgetting it would give it a fresh burst
    Expirations.set(Expirations.TENANT, t.name, math.ceil(Clock.EPOCH + t.tat))
    return true
  end
  return false
end

local Tenants = Rows.define({
  letter = Layout.RowTenant, decode = Layout.decodeTenant, encode = Layout.encodeTenant, keep = keep, listed = true,
})

Tenants.ERASING_SCHEDULES = 'schedules' -- see erasure.lua

local NO_LIMITS = {weight = 1, unlimited = true}

local function readLimits(tenant)
  local defaults = Shard.row().defaults
  if tenant.settings == '' and defaults == '' and tenant.erasing == '' then
    return NO_LIMITS
  end
  local Rate, Settings = require('rate'), require('settings')
  local settings = Settings.decode(Settings.apply(defaults, tenant.settings))
  local limits = {
    maxRunning = tonumber(settings.maxRunning),
    maxWaiting = tonumber(settings.maxWaiting),
    weight = tonumber(settings.weight) or 1,
    paused = settings.paused == '1' or tenant.erasing ~= '',
    rate = Rate.new(settings),
  }
  limits.unlimited = not (limits.maxRunning or limits.paused or limits.rate)
  if limits.rate and tenant.tat > Rate.furthest(limits.rate) + Rate.ERROR then
    Rows.touch(tenant).tat = Rate.furthest(limits.rate)
  end
  return limits
end

-- limits returns the settings in force: the tenant's own, or else the defaults. Its `unlimited` means
-- that nothing holds the tenant's jobs back.
function Tenants.limits(tenant)
  if not tenant.limits then
    tenant.limits = readLimits(tenant)
  end
  return tenant.limits
end

-- busy returns how many of a tenant's jobs count against its cap.
function Tenants.busy(tenant)
  local Exclusions = require('exclusions')
  return tenant.running + Exclusions.count(Exclusions.TENANT .. tenant.name)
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
    return limits.maxRunning - Tenants.busy(tenant) - 1, tenant.reservedUntil
  end
  return limits.maxRunning - Tenants.busy(tenant), false
end

Tenants.loosened = {} -- for reindex.lua

-- loosen notes that a tenant's limits may now let more of its jobs start.
function Tenants.loosen(tenant)
  if tenant.throttled > 0 and not tenant.isLoosened then
    tenant.isLoosened = true
    Tenants.loosened[#Tenants.loosened + 1] = tenant
  end
end

function Tenants.configure(tenant, settings)
  Rows.touch(tenant).settings = settings
  tenant.limits = nil
  Tenants.loosen(tenant)
end

-- range returns the ends, for ZRANGE BYLEX, of the names that start with a tenant's.
function Tenants.range(tenant)
  return '[' .. tenant.name .. Layout.Separator, '(' .. tenant.name .. ' '
end

return Tenants
