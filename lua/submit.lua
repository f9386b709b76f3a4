-- Stores new jobs.
--
-- Arguments: a token, then a list of: lane, the tenant's slot, run time, expiry or '', timeout,
--   spec, payload, key or '', and the digest of kind and payload.
-- Reply: a line for each job, of a letter and what goes with it:
--   c id runAt   created          k id   the key belongs to a different job
--   d id         a duplicate      f      the tenant is full        q   too many queues
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Keys = require('keys')
local Lanes = require('lanes')
local Lapses = require('lapses')
local Move = require('move')
local Queues = require('queues')
local Receipts = require('receipts')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')
local Tenants = require('tenants')

Redis.refuseWhenFull = true

local token = Args.text()
local receipt = Receipts.get(token)
if receipt then
  return receipt
end

local laneNames, keys = {}, {}
local items = Args.list(function()
  local lane, slot, run, expiry, timeout, spec, payload, key, digest = Args.take(9)
  laneNames[#laneNames + 1] = lane
  keys[#keys + 1] = key ~= '' and key or nil
  return {
    lane = lane, slot = slot, run = run, expiry = expiry, timeout = timeout, spec = spec, payload = payload,
    key = key, digest = digest,
  }
end)
Lanes.load(laneNames)
local owners = {}
for i, owner in ipairs(Redis.many('HMGET', Keys.keys, keys)) do
  owners[keys[i]] = owner
end

local runTimes = {} -- most jobs of a batch share theirs

local function submit(item)
  local owner = owners[item.key]
  if owner then
    return (string.sub(owner, Shard.WIDTH + 1) == item.digest and 'd' or 'k') .. string.sub(owner, 1, Shard.WIDTH)
  end
  local lane = Lanes.get(item.lane)
  local maxWaiting = Tenants.limits(lane.tenant).maxWaiting
  if maxWaiting and lane.tenant.waiting >= maxWaiting then
    return 'f'
  elseif not Queues.admit(lane.queue) then
    return 'q'
  end
  local runAt = runTimes[item.run] or Clock.text(Clock.read(item.run))
  runTimes[item.run] = runAt
  local expiresAt = item.expiry ~= '' and Clock.text(Clock.read(item.expiry, tonumber(runAt))) or ''
  local id = Shard.allocate(tonumber(item.slot))
  Move.create(Record.new(id, item.lane, expiresAt, Clock.text(#item.payload), item.timeout, item.spec), runAt)
  Redis.write('HSET', Keys.payloads, id, item.payload)
  if item.key ~= '' then
    owners[item.key] = id .. item.digest
    Redis.write('HSET', Keys.keys, item.key, owners[item.key])
  end
  return 'c' .. id .. runAt
end

local answers = {}
for i = 1, #items do
  answers[i] = submit(items[i])
end
receipt = table.concat(answers, '\n')
Receipts.put(Lapses.RECEIPT, token, receipt)
Commit.last()
return receipt
