-- Stores new jobs.
--
-- Arguments: a token, then a list of: terms (see intake.lua), run time, spec, payload, and key or ''.
--   A key is followed by one more argument, the digest of kind and payload.
-- Reply: a line for each job, of a letter and what goes with it:
--   c id runAt   created          k id   the key belongs to a different job
--   d id         a duplicate      f      the tenant is full        q   too many queues
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Intake = require('intake')
local Keys = require('keys')
local Lanes = require('lanes')
local Lapses = require('lapses')
local Queues = require('queues')
local Receipts = require('receipts')
local Redis = require('redis')
local Shard = require('shard')
local Tenants = require('tenants')

Redis.refuseWhenFull = true

local token = Args.text()
local receipt = Receipts.get(token)
if receipt then
  return receipt
end

local laneNames, keys, termsOf = {}, {}, {}

local function readTerms(text)
  termsOf[text] = Intake.terms(text)
  laneNames[#laneNames + 1] = termsOf[text].lane
  return termsOf[text]
end

local items = Args.list(function()
  local terms, when, spec, payload, key = Args.take(5)
  keys[#keys + 1] = key ~= '' and key or nil
  return {
    terms = termsOf[terms] or readTerms(terms), when = when, spec = spec, payload = payload,
    key = key, digest = key ~= '' and Args.text(),
  }
end)
Lanes.load(laneNames)
local owners = {}
for i, owner in ipairs(Redis.many('HMGET', Keys.keys, keys)) do
  owners[keys[i]] = owner
end

local runTimes = {} -- most jobs of a batch share their run time

local function submit(item)
  local owner = owners[item.key]
  if owner then
    return (string.sub(owner, Shard.WIDTH + 1) == item.digest and 'd' or 'k') .. string.sub(owner, 1, Shard.WIDTH)
  end
  local lane = Lanes.get(item.terms.lane)
  local tenant = lane.tenant
  local maxWaiting = Tenants.limits(tenant).maxWaiting
  if maxWaiting and tenant.waiting + (tenant.arriving or 0) >= maxWaiting then
    return 'f'
  elseif not Queues.admit(lane.queue) then
    return 'q'
  end
  tenant.arriving = (tenant.arriving or 0) + 1
  local runAt = runTimes[item.when] or Clock.text(Clock.read(item.when))
  runTimes[item.when] = runAt
  local id = Intake.add(item.terms, runAt, item.spec, item.payload)
  if item.digest then
    owners[item.key] = id .. item.digest
    Redis.write('HSET', Keys.keys, item.key, owners[item.key])
  end
  return 'c' .. id .. runAt
end

local answers = {}
for i = 1, #items do
  answers[i] = submit(items[i])
end
Intake.finish()
receipt = table.concat(answers, '\n')
Receipts.put(Lapses.RECEIPT, token, receipt)
Commit.last()
return receipt
