-- Tickets. The jobs of one JetStream message share a dispatch id and one entry here, so issuing
-- them touches no job's record. A job that changes invalidates its ticket by raising its minDispatchId.
local Clock = require('clock')
local Expirations = require('expirations')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Leases = require('leases')
local Queues = require('queues')
local Redis = require('redis')
local Selection = require('selection')
local Shard = require('shard')

local Tickets = {}

local LIFETIME = 3000 -- protocol.TicketLifetime
local PER_MESSAGE = 250

local budget = 500 -- tickets that this script may still issue

local function store(dispatchId, issuedAt, contenders, laneName, ids)
  Redis.write('HSET', Keys.tickets, dispatchId, issuedAt .. '\t' .. contenders .. '\t' .. laneName .. '\t' .. ids)
end

-- issue fills a queue's window, and appends each message's lane, dispatch id and ids to messages.
function Tickets.issue(queue, messages)
  -- A message goes to one worker, so it is no larger than a fair part of the free slots.
  local size = math.min(PER_MESSAGE, math.ceil(queue.demand / math.max(1, queue.idleWorkers)))
  for _, pick in ipairs(Selection.pick(queue, math.min(Queues.window(queue), budget))) do
    budget = budget - pick.count
    for first = 1, pick.count, size do
      local dispatchId = Shard.allocate(Shard.number)
      local ids = table.concat(pick.ids, '', first, math.min(first + size - 1, pick.count))
      store(dispatchId, Clock.nowText, pick.contenders, pick.lane.name, ids)
      Expirations.set(Expirations.TICKET, dispatchId, Clock.now + LIFETIME)
      messages[#messages + 1] = {pick.lane.name, dispatchId, ids}
    end
  end
end

local open = {}

-- load reads the entries of some dispatches. It returns a table of those that are still out.
function Tickets.load(dispatchIds)
  for i, text in ipairs(Redis.many('HMGET', Keys.tickets, dispatchIds)) do
    if text and not open[dispatchIds[i]] then
      local issuedAt, contenders, lane, rest = string.match(text, '^(%d+)\t(%a*)\t([^\t]*)\t()')
      open[dispatchIds[i]] = {
        dispatchId = dispatchIds[i], issuedAt = issuedAt, contenders = contenders, lane = lane,
        ids = string.sub(text, rest),
      }
    end
  end
  return open
end

-- remove takes the jobs of some tickets out of an entry. It returns those that were in it, and their number.
local function remove(entry, tickets)
  if string.sub(entry.ids, 1, #tickets.joined) == tickets.joined then
    entry.ids = string.sub(entry.ids, #tickets.joined + 1)
    return Jobs.batches(tickets.jobs, tickets.first, tickets.last), tickets.last - tickets.first + 1
  end
  local asked, found, rest = {}, {}, {}
  for i, id in ipairs(Shard.split(tickets.joined)) do
    asked[id] = tickets.jobs[tickets.first + i - 1]
  end
  for _, id in ipairs(Shard.split(entry.ids)) do
    table.insert(asked[id] == nil and rest or found, asked[id] == nil and id or asked[id])
  end
  entry.ids = table.concat(rest)
  return Jobs.batches(found), #found
end

-- redeem resolves some tickets of one dispatch: for a claim, or with none to take them back.
-- tickets has their ids, joined, and their jobs from first to last in a list. entry is nil if
-- none of the dispatch is still out.
function Tickets.redeem(claim, entry, tickets)
  local removed = 0
  if entry then
    local valid, lane = {}, Lanes.change(Lanes.get(entry.lane))
    local batches, count = remove(entry, tickets)
    removed = count
    for _, batch in ipairs(batches) do
      local header = batch[1].header
      if header.state == 'waiting' and (tonumber(header.minDispatchId, 16) or 0) < tonumber(entry.dispatchId, 16) then
        valid[#valid + 1] = batch
      end
    end
    -- They were due when they were issued, which proves nothing if the clock has gone back since.
    Leases.resolve(tonumber(entry.issuedAt) <= Clock.now and claim, valid, removed, lane, entry.contenders)
    lane.queue.windowShift = math.max(0, lane.queue.windowShift - (claim and 1 or 0))
  end
  for i = tickets.first, claim and removed <= tickets.last - tickets.first and tickets.last or 0 do
    Leases.addIfRepeat(claim, tickets.jobs[i])
  end
end

-- expire takes back the tickets of a dispatch that nobody claimed. It returns how many.
function Tickets.expire(dispatchId)
  local entry = Tickets.load({dispatchId})[dispatchId]
  if not entry then
    return 0
  end
  local ids = Shard.split(entry.ids)
  Tickets.redeem(nil, entry, {joined = entry.ids, jobs = Jobs.load(ids), first = 1, last = #ids})
  local queue = Lanes.get(entry.lane).queue
  queue.windowShift = queue.halved and queue.windowShift or math.min(queue.windowShift + 1, 4)
  queue.halved = true
  return #ids
end

-- save buffers what is left of the entries that were loaded. It goes before a commit.
function Tickets.save()
  for dispatchId, entry in pairs(open) do
    if entry.ids == '' then
      Redis.write('HDEL', Keys.tickets, dispatchId)
      Expirations.clear(Expirations.TICKET, dispatchId)
    else
      store(dispatchId, entry.issuedAt, entry.contenders, entry.lane, entry.ids)
    end
  end
  open = {}
end

return Tickets
