-- Stores jobs from an export, each only if nothing here is in its way.
--
-- Arguments: a list, in rising order of id, of the fields named below.
-- Reply: for each: '+' stored, '=' it is here already, or what is in its way: 'i' another job with its id,
--   'k' or 'u' and the job that has its key or its unique key, 'e' its tenant's erasure, 'q' too many queues.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Move = require('move')
local Queues = require('queues')
local Record = require('record')
local Redis = require('redis')
local Repaging = require('repaging')
local Saved = require('saved')
local SerialQueues = require('serial_queues')
local Shard = require('shard')
local Unfinished = require('unfinished')
local Uniques = require('uniques')

Redis.refuseWhenFull = true

local FIELDS = {
  'id', 'lane', 'state', 'attempts', 'worker', 'startedAt', 'changedAt', 'expiresAt', 'cause', 'timeout', 'flags',
  'lease', 'place', 'runAt', 'createdAt', 'spec', 'payload', 'result', 'errors', 'progress', 'checkpoint', 'steps',
  'key', 'digest',
}

local ids, laneNames = {}, {}
local items = Args.list(function()
  local item = {}
  for _, field in ipairs(FIELDS) do
    item[field] = Args.text()
  end
  item.body = Record.newBody('', item.runAt, item.createdAt, item.spec)
  ids[#ids + 1] = item.id
  laneNames[#laneNames + 1] = item.lane
  return item
end)
Lanes.load(laneNames)

local admitted, owners, holders = {}, {}, {} -- by id, key and unique key, for what is not yet written

local function alike(item, job)
  local a, b = Record.details(item), Record.details(job)
  return a.createdAt == b.createdAt and a.kind == b.kind
    and Lanes.get(item.lane).tenant == Lanes.get(job.lane or job.header.lane).tenant
end

local function judge(item, existing)
  if existing then
    return alike(item, existing) and '=' or 'i'
  end
  local lane = Lanes.get(item.lane)
  item.unique = Record.has(item.flags, Record.UNIQUE) and Uniques.name(item, lane.tenant)
  local owner = item.key ~= '' and (owners[item.key] or redis.call('HGET', Keys.keys, item.key))
  local holder = item.unique and (holders[item.unique] or redis.call('HGET', Keys.uniques, item.unique))
  return lane.tenant.erasing ~= '' and 'e' or owner and 'k' .. string.sub(owner, 1, Shard.WIDTH)
    or holder and 'u' .. holder or not Queues.admit(lane.queue) and 'q' or '+'
end

local hasFirst, noted = {}, {} -- by serial queue: whether it has a first job, and is in Keys.importedSerialQueues

-- joinSerialQueue gives a job its place, and returns whether it is blocked there. It unblocks no job, since
-- the jobs in front may be further on in the export.
local function joinSerialQueue(item, tenant)
  local key, place = SerialQueues.of(item, tenant), tonumber(item.place, 16)
  if hasFirst[key] == nil then
    hasFirst[key] = Redis.firstScore(key) == 0
  end
  if place == 0 and hasFirst[key] then
    place = tonumber(item.id, 16)
  end
  hasFirst[key] = hasFirst[key] or place == 0
  if not hasFirst[key] and not noted[key] then
    noted[key] = true
    Redis.write('ZADD', Keys.importedSerialQueues, 0, item.id)
  end
  Redis.write('ZADD', key, place, item.id)
  return place > 0
end

local function put(key, field, text)
  if field and field ~= '' and text ~= '' then
    Redis.write('HSET', key, field, text)
  end
end

local minDispatchId

local function build(item, page)
  local lane, flags, waiting = Lanes.get(item.lane), item.flags, item.state == 'waiting'
  local job = {id = item.id, lease = item.lease, body = Record.newBody(page, item.runAt, item.createdAt, item.spec)}
  if waiting and Record.has(flags, Record.SERIAL) and joinSerialQueue(item, lane.tenant) then
    flags = flags .. Record.BLOCKED
  end
  if waiting and Record.has(flags, Record.SCHEDULED) then
    Unfinished.count({job}, lane.tenant, 1)
  end
  put(Keys.payloads, job.id, item.payload)
  put(Keys.results, job.id, item.result)
  put(Keys.errors, job.id, item.errors)
  put(Keys.keys, item.key, job.id .. item.digest)
  put(Keys.uniques, item.unique, job.id)
  local saved = Saved.put(job, {item.progress, item.checkpoint, item.steps})
  -- The job may have been erased with a ticket out.
  minDispatchId = minDispatchId or lane.out > 0 and Shard.allocate(Shard.number)
  local header = Record.newHeader(item.lane, item.expiresAt, Record.kilobytes(job, item.payload), item.timeout, flags)
  job.header = Record.with(header, {
    state = item.state, attempts = item.attempts, worker = item.worker, startedAt = item.startedAt,
    changedAt = item.changedAt, cause = item.cause, minDispatchId = lane.out > 0 and minDispatchId or nil,
    errorBytes = item.errors ~= '' and Clock.text(#item.errors) or nil, savedBytes = saved ~= '0' and saved or nil,
  })
  return job
end

local answers, newIds = {}, {}
for i, existing in ipairs(Jobs.load(ids)) do
  local item = items[i]
  answers[i] = judge(item, existing or admitted[item.id])
  if answers[i] == '+' then
    admitted[item.id] = item
    owners[item.key] = item.id
    holders[item.unique] = item.id
    newIds[#newIds + 1] = item.id
    Shard.reserve(math.max(tonumber(item.id, 16), tonumber(item.place, 16), tonumber('0' .. item.lease, 16)))
  end
end

local jobs = {}
for i, page in ipairs(Repaging.place(newIds)) do
  jobs[i] = build(admitted[newIds[i]], page)
end
Move.restore(jobs)
Commit.last()
return answers
