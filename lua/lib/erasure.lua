-- Erases a tenant a part at a time: first its schedules, and then the jobs that it had by then.
-- None of its jobs starts meanwhile. Its row's `erasing` says how far that has got.
local Clock = require('clock')
local Expirations = require('expirations')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Move = require('move')
local Pages = require('pages')
local Record = require('record')
local Schedules = require('schedules')
local Shard = require('shard')
local Tenants = require('tenants')

local Erasure = {}

local SCHEDULES = 'schedules' -- after that, a number above the ids to erase
local LIMIT = 200
local PAGES = 20

local function eraseSchedules(tenant)
  local from, to = Lanes.range(tenant)
  local names = redis.call('ZRANGE', Keys.scheduleNames, from, to, 'BYLEX', 'LIMIT', 0, LIMIT)
  Schedules.load(names)
  for _, name in ipairs(names) do
    Schedules.remove(Schedules.get(name))
  end
  Schedules.commit()
  return #names < LIMIT
end

local function eraseJobs(tenant)
  local below, erased = tonumber(tenant.erasing, 16), 0
  local pages = redis.call('ZRANGE', Keys.index(Pages.ofTenant(tenant)), 0, PAGES - 1)
  for _, page in ipairs(pages) do
    if erased >= LIMIT then
      return false
    end
    local newer = false
    for _, batch in ipairs(Jobs.batches(Jobs.load(redis.call('LRANGE', Keys.page(page), 0, -1)))) do
      local old = {}
      for i = 1, Lanes.get(batch[1].header.lane).tenant == tenant and #batch or 0 do
        newer = tonumber(batch[i].id, 16) > below
        old[#old + 1] = not newer and Record.page(batch[i]) == page and batch[i] or nil
      end
      erased = erased + math.max(1, #old)
      if #old > 0 then
        Move.erase(old)
      end
    end
    if newer then
      return true
    end
  end
  return #pages < PAGES
end

-- step does the next part, and returns whether that was the last. If not, the sweeper goes on.
function Erasure.step(name)
  local tenant = Tenants.touch(Tenants.get(name))
  if tenant.erasing == SCHEDULES and eraseSchedules(tenant) then
    tenant.erasing = Shard.allocate(Shard.number)
  end
  if tenant.erasing ~= SCHEDULES and (tenant.erasing == '' or eraseJobs(tenant)) then
    tenant.erasing = ''
    tenant.limits = nil
    tenant.dirty = true
    return true
  end
  Expirations.set(Expirations.ERASURE, name, Clock.now)
  return false
end

function Erasure.begin(name)
  local tenant = Tenants.get(name)
  Tenants.reset(tenant)
  tenant.erasing = SCHEDULES
end

return Erasure
