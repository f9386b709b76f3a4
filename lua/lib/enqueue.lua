-- Makes new jobs. They get their ids in the order they come.
local Args = require('args')
local Clock = require('clock')
local Jobs = require('jobs')
local KeyIndex = require('key_index')
local Lanes = require('lanes')
local Move = require('move')
local Pages = require('pages')
local Queues = require('queues')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')
local Tenants = require('tenants')

local Enqueue = {}

local now = Clock.now
local mayIssue -- whether the caller publishes tickets
local due = {} -- new jobs that may not need their lanes, each followed by its run time
local anyUnique = false

-- read takes from the arguments 1 if the caller publishes tickets, and a list of jobs. Each is its class; its run
-- time (see Clock.read); its options and payload as they end a record; the name of its key, or ''; and the digest of
-- its request. Then come its payload if that is kept apart, and if it is unique, 1 to replace the job with that key.
function Enqueue.read()
  mayIssue = Args.text() == '1'
  local items, keys, classes = {}, {}, Record.classes
  for i = 1, Args.number() do
    local class, when, rest, key, digest = Args.take(5)
    class = classes[class]
    local item = {class = class, when = when, rest = rest, key = key, digest = digest}
    if class.kilobytes > 0 then
      item.payload = Args.text()
    end
    if class.unique then
      item.replaces = Args.text() == '1'
      anyUnique = true
    end
    if key ~= '' then
      keys[#keys + 1] = key
    end
    items[i] = item
  end
  KeyIndex.load(keys)
  if anyUnique then
    require('merges').load(items)
  end
  return items
end

local function add(item, lane)
  local class = item.class
  local id, number = Shard.allocate(class.slot)
  local job = Jobs.create(id, class, Pages.add(id), Clock.nowText, item.rest)
  if item.payload then
    Redis.write('HSET', require('extras').key(job), Layout.ExtraPayload, item.payload)
  end
  local runAt = item.when == '+0' and now or Clock.read(item.when, now)
  if mayIssue and runAt <= now and lane.queue.demand > 0 and not class.serial and not class.unique then
    due[#due + 1] = job
    due[#due + 1] = runAt
    lane.tenant.arriving = (lane.tenant.arriving or 0) + 1
  else
    Move.create(job, runAt)
  end
  return id, number
end

-- doomed reports whether its tenant's erasure would take the job that an item is answered with.
local function doomed(item, tenant)
  local below = tonumber(tenant.erasing, 16) -- not set until the schedules are gone; see erasure.lua
  local id = item.key ~= '' and KeyIndex.get(item.key) or item.unique and KeyIndex.get(item.unique)
  return not below or (id and tonumber(id, 16) < below)
end

-- refusal says why there is no room for a job, if there is none. A schedule's job is never refused.
local function refusal(class, tenant, queue)
  if class.scheduled then
    return nil
  end
  local maxWaiting = (tenant.limits or Tenants.limits(tenant)).maxWaiting
  if maxWaiting and tenant.waiting + (tenant.arriving or 0) >= maxWaiting then
    return Layout.AnswerTenantFull
  elseif not queue.stored and not Queues.admit(queue, tenant.name) then
    return Layout.AnswerTooManyQueues
  end
end

-- submit makes an item's job if it may. It returns an answer from the layout, the id of the job that the answer
-- is about, and for a new job its number.
function Enqueue.submit(item)
  local class, key = item.class, item.key
  local lane = class.row or Record.lane(item)
  if lane.tenant.erasing ~= '' and doomed(item, lane.tenant) then
    return Layout.AnswerErasing
  end
  if key ~= '' then
    local owner, digest = KeyIndex.get(key)
    if owner then
      local isRepeat = digest == item.digest or digest == Layout.AnyDigest
      return isRepeat and Layout.AnswerDuplicate or Layout.AnswerKeyConflict, owner
    end
  end
  local answer, id, number = Layout.AnswerDuplicate, class.unique and require('merges').merge(item), nil
  if not id then
    local refused = refusal(class, lane.tenant, lane.queue)
    if refused then
      return refused
    end
    answer = Layout.AnswerCreated
    id, number = add(item, lane)
    if class.unique then
      KeyIndex.put(item.unique, id, '')
    end
  end
  if key ~= '' then
    KeyIndex.put(key, id, item.digest)
  end
  return answer, id, number
end

-- placeDue gives the due jobs their tickets at once where their queue has room for all of them and no backlog.
-- The others go in their lanes.
local function placeDue()
  local Tickets = require('tickets')
  local counts, isDirect, lanes, idsOf = {}, {}, {}, {}
  for i = 1, #due, 2 do
    local lane = Lanes.change(due[i].class.row)
    counts[lane.queue] = (counts[lane.queue] or 0) + 1
  end
  for queue, count in pairs(counts) do
    isDirect[queue] = count <= Tickets.spareRoom(queue)
  end
  for i = 1, #due, 2 do
    local job = due[i]
    local lane = job.class.row
    local ids = idsOf[lane]
    if not ids and isDirect[lane.queue] and Tickets.isFree(lane) then
      ids = {}
      idsOf[lane] = ids
      lanes[#lanes + 1] = lane
    end
    Move.create(job, due[i + 1], ids ~= nil)
    if ids then
      ids[#ids + 1] = job.id
    end
  end
  for _, lane in ipairs(lanes) do
    Tickets.issueDirect(lane, idsOf[lane])
  end
  return Tickets.messages
end

-- finish goes once, before the commit. It returns the messages to publish, or nil.
function Enqueue.finish()
  local messages = due[1] and placeDue()
  if anyUnique then
    require('merges').finish()
  end
  return messages
end

return Enqueue
