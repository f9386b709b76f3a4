-- Makes new jobs. They get their ids in the order they come, and are stored a batch at a time.
local Args = require('args')
local Clock = require('clock')
local Keys = require('keys')
local Lanes = require('lanes')
local Merges = require('merges')
local Move = require('move')
local Pages = require('pages')
local Queues = require('queues')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')
local Tenants = require('tenants')

local Enqueue = {}

local OPTIONS = '^([^\t]*)\t(%d+)\t([^\t]*)\t(%d*)\t(%d*)\t(%a*)\t(%a?)$'

local owners = {} -- of keys
local runTimes = {} -- most jobs of a batch share theirs
local batches, payloads = {}, nil

-- read takes a list of jobs from the arguments. Each is its options, run time (see Clock.read), the
-- rest of its body, payload, and key or ''. A key is followed by a digest, which tells a duplicate
-- from a conflict. The options, with tabs between, are the lane, the tenant's slot, and the header's
-- expiry, timeout, kilobytes and flags, and then 'r' if the job replaces one that has its unique key.
function Enqueue.read()
  local optionsOf, laneNames, keys, anyUnique = {}, {}, {}, false
  local function readOptions(text)
    local lane, slot, expiry, timeout, kilobytes, flags, replaces = string.match(text, OPTIONS)
    laneNames[#laneNames + 1] = lane
    optionsOf[text] = {
      lane = lane, slot = tonumber(slot), expiry = expiry, timeout = timeout, kilobytes = kilobytes, flags = flags,
      batches = {}, replaces = replaces == 'r', scheduled = Record.has(flags, Record.SCHEDULED),
      unique = Record.has(flags, Record.UNIQUE),
    }
    anyUnique = anyUnique or optionsOf[text].unique
    return optionsOf[text]
  end
  local items = Args.list(function()
    local options, when, spec, payload, key = Args.take(5)
    keys[#keys + 1] = key ~= '' and key or nil
    return {
      options = optionsOf[options] or readOptions(options), when = when, spec = spec, payload = payload,
      key = key, digest = key ~= '' and Args.text(),
    }
  end)
  Lanes.load(laneNames)
  for i, owner in ipairs(Redis.many('HMGET', Keys.keys, keys)) do
    owners[keys[i]] = owner
  end
  if anyUnique then
    Merges.load(items)
  end
  return items
end

local function add(item, runAt)
  local options = item.options
  local expiresAt = options.expiry ~= '' and Clock.text(Clock.read(options.expiry, tonumber(runAt))) or ''
  local batch = options.batches[expiresAt]
  if not batch then
    batch = {header = Record.newHeader(options.lane, expiresAt, options.kilobytes, options.timeout, options.flags)}
    options.batches[expiresAt] = batch
    batches[#batches + 1] = batch
  end
  local id = Shard.allocate(options.slot)
  local body = Record.newBody(Pages.add(id), runAt, Clock.nowText, item.spec)
  batch[#batch + 1] = {id = id, header = batch.header, lease = '', body = body}
  payloads = payloads or Redis.values('HSET', Keys.payloads)
  local n = #payloads
  payloads[n + 1] = id
  payloads[n + 2] = item.payload
  return id
end

local function own(item, id)
  if item.digest then
    owners[item.key] = id .. item.digest
    Redis.write('HSET', Keys.keys, item.key, owners[item.key])
  end
end

-- doomed reports whether its tenant's erasure would take the job that an item is answered with.
local function doomed(item, tenant)
  local below = tonumber(tenant.erasing, 16) -- not set until the schedules are gone; see erasure.lua
  local id = owners[item.key] or Merges.holder(item)
  return not below or id and tonumber(string.sub(id, 1, Shard.WIDTH), 16) < below
end

-- submit makes an item's job if it may. It returns a letter and what goes with it:
--   c id runAt   created
--   k id         the key belongs to a different job
--   d id         a duplicate, or merged into that job
--   e            the tenant is being erased, and the job would go with it
--   f            the tenant is full
--   q            too many queues
-- A schedule's job is never refused for want of room.
function Enqueue.submit(item)
  local lane = Lanes.get(item.options.lane)
  local tenant = lane.tenant
  if tenant.erasing ~= '' and doomed(item, tenant) then
    return 'e'
  end
  local owner = owners[item.key]
  if owner then
    return (string.sub(owner, Shard.WIDTH + 1) == item.digest and 'd' or 'k') .. string.sub(owner, 1, Shard.WIDTH)
  end
  local holder = item.unique and Merges.merge(item)
  if holder then
    own(item, holder)
    return 'd' .. holder
  end
  if not item.options.scheduled then
    local maxWaiting = Tenants.limits(tenant).maxWaiting
    if maxWaiting and tenant.waiting + (tenant.arriving or 0) >= maxWaiting then
      return 'f'
    elseif not Queues.admit(lane.queue) then
      return 'q'
    end
  end
  tenant.arriving = (tenant.arriving or 0) + 1
  local runAt = runTimes[item.when] or Clock.text(Clock.read(item.when))
  runTimes[item.when] = runAt
  local id = add(item, runAt)
  own(item, id)
  if item.unique then
    Merges.hold(item, id)
  end
  return 'c' .. id .. runAt
end

-- finish stores the jobs. It goes once, before the commit.
function Enqueue.finish()
  for _, batch in ipairs(batches) do
    Move.create(batch, batch.header)
  end
  Merges.finish()
end

return Enqueue
