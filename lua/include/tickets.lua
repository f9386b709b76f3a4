-- Tickets. The jobs of one JetStream message share a generation and one entry here, so issuing
-- them touches no job's record. A job that changes voids its ticket by noting a higher number.
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Lapses = require('lapses')
local Leases = require('leases')
local Queues = require('queues')
local Redis = require('redis')
local Selection = require('selection')
local Shard = require('shard')

local Tickets = {}

local LIFETIME = 3000 -- internal/wire keeps messages for as long
local PER_MESSAGE = 250

local budget = 500 -- tickets that this script may still issue

local function store(generation, lane, rivals, ids)
  Redis.write('HSET', Keys.tickets, generation, rivals .. '\t' .. lane.name .. '\t' .. ids)
end

-- issue fills a queue's window, and appends each message's lane, generation and ids to messages.
function Tickets.issue(queue, messages)
  -- A message goes to one worker, so it is no larger than a fair part of the free slots.
  local size = math.min(PER_MESSAGE, math.ceil(queue.demand / math.max(1, queue.hungry)))
  for _, pick in ipairs(Selection.pick(queue, math.min(Queues.window(queue), budget))) do
    budget = budget - pick.count
    for first = 1, pick.count, size do
      local generation = Shard.allocate(Shard.number)
      local ids = table.concat(pick.ids, '', first, math.min(first + size - 1, pick.count))
      store(generation, pick.lane, pick.rivals, ids)
      Lapses.set(Lapses.TICKET, generation, Clock.now + LIFETIME)
      messages[#messages + 1] = {pick.lane.name, generation, ids}
    end
  end
end

local open = {}

-- load reads the entries of some generations. It returns a table of those that are still out.
function Tickets.load(generations)
  for i, text in ipairs(Redis.many('HMGET', Keys.tickets, generations)) do
    if text and not open[generations[i]] then
      local rivals, lane, rest = string.match(text, '^(%a*)\t([^\t]*)\t()')
      open[generations[i]] = {generation = generations[i], rivals = rivals, lane = lane, ids = string.sub(text, rest)}
    end
  end
  return open
end

-- strike removes joined ids from an entry. It returns those that were in it, as a set, or true for all.
local function strike(entry, ids)
  if string.sub(entry.ids, 1, #ids) == ids then
    entry.ids = string.sub(entry.ids, #ids + 1)
    return true
  end
  local asked, found, rest = {}, {}, {}
  for _, id in ipairs(Shard.split(ids)) do
    asked[id] = true
  end
  for _, id in ipairs(Shard.split(entry.ids)) do
    found[id] = asked[id]
    rest[#rest + 1] = not asked[id] and id or nil
  end
  entry.ids = table.concat(rest)
  return found
end

-- present settles tickets of one generation: for a claim, or with none to take them back. joined
-- and ids are the same jobs, which are loaded. entry is nil if the generation is over.
function Tickets.present(claim, entry, joined, ids)
  local found = entry and strike(entry, joined)
  local lane = entry and Lanes.change(Lanes.get(entry.lane))
  for i = 1, #ids do
    local job = Jobs.get(ids[i])
    if found == true or (found and found[ids[i]]) then
      if found ~= true then
        found[ids[i]] = nil
      end
      local valid = job and job.state == 'waiting'
        and (job.void == '' or tonumber(job.void, 16) < tonumber(entry.generation, 16))
      Leases.settle(claim, valid and job, lane, entry.rivals)
    elseif claim and job and not job.changed then
      Leases.recall(claim, job)
    end
  end
  if claim and lane then
    lane.queue.shrunk = math.max(0, lane.queue.shrunk - 1)
  end
end

-- lapse takes back the tickets of a generation that nobody claimed. It returns how many.
function Tickets.lapse(generation)
  local entry = Tickets.load({generation})[generation]
  if not entry then
    return 0
  end
  local ids = Shard.split(entry.ids)
  Jobs.load(ids)
  Tickets.present(nil, entry, entry.ids, ids)
  local queue = Lanes.get(entry.lane).queue
  queue.shrunk = queue.halved and queue.shrunk or math.min(queue.shrunk + 1, 4)
  queue.halved = true
  return #ids
end

-- save buffers what is left of the entries that were loaded. It goes before a commit.
function Tickets.save()
  for generation, entry in pairs(open) do
    if entry.ids == '' then
      Redis.write('HDEL', Keys.tickets, generation)
      Lapses.clear(Lapses.TICKET, generation)
    else
      store(generation, Lanes.get(entry.lane), entry.rivals, entry.ids)
    end
  end
  open = {}
end

return Tickets
