-- Tickets. The jobs of one JetStream message share a generation and one entry here, so issuing
-- them touches no job's record. A job that changes voids its ticket by noting a higher number.
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Expirations = require('expirations')
local Leases = require('leases')
local Queues = require('queues')
local Redis = require('redis')
local Selection = require('selection')
local Shard = require('shard')

local Tickets = {}

local LIFETIME = 3000 -- internal/wire keeps messages for as long
local PER_MESSAGE = 250

local budget = 500 -- tickets that this script may still issue

local function store(generation, issuedAt, rivals, laneName, ids)
  Redis.write('HSET', Keys.tickets, generation, issuedAt .. '\t' .. rivals .. '\t' .. laneName .. '\t' .. ids)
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
      store(generation, Clock.nowText, pick.rivals, pick.lane.name, ids)
      Expirations.set(Expirations.TICKET, generation, Clock.now + LIFETIME)
      messages[#messages + 1] = {pick.lane.name, generation, ids}
    end
  end
end

local open = {}

-- load reads the entries of some generations. It returns a table of those that are still out.
function Tickets.load(generations)
  for i, text in ipairs(Redis.many('HMGET', Keys.tickets, generations)) do
    if text and not open[generations[i]] then
      local issuedAt, rivals, lane, rest = string.match(text, '^(%d+)\t(%a*)\t([^\t]*)\t()')
      open[generations[i]] = {
        generation = generations[i], issuedAt = issuedAt, rivals = rivals, lane = lane, ids = string.sub(text, rest),
      }
    end
  end
  return open
end

-- strike removes the presented jobs from an entry. It returns those that were in it, and their number.
local function strike(entry, presented)
  if string.sub(entry.ids, 1, #presented.joined) == presented.joined then
    entry.ids = string.sub(entry.ids, #presented.joined + 1)
    return Jobs.runs(presented.jobs, presented.first, presented.last), presented.last - presented.first + 1
  end
  local asked, found, rest = {}, {}, {}
  for i, id in ipairs(Shard.split(presented.joined)) do
    asked[id] = presented.jobs[presented.first + i - 1]
  end
  for _, id in ipairs(Shard.split(entry.ids)) do
    table.insert(asked[id] == nil and rest or found, asked[id] == nil and id or asked[id])
  end
  entry.ids = table.concat(rest)
  return Jobs.runs(found), #found
end

-- present settles some tickets of one generation: for a claim, or with none to take them back.
-- presented has their ids, joined, and their jobs from first to last in a list. entry is nil if
-- the generation is over.
function Tickets.present(claim, entry, presented)
  local struck = 0
  if entry then
    local valid, lane = {}, Lanes.change(Lanes.get(entry.lane))
    local runs, count = strike(entry, presented)
    struck = count
    for _, run in ipairs(runs) do
      local head = run[1].head
      if head.state == 'waiting' and (tonumber(head.void, 16) or 0) < tonumber(entry.generation, 16) then
        valid[#valid + 1] = run
      end
    end
    -- They were due when they were issued, which proves nothing if the clock has gone back since.
    Leases.settle(tonumber(entry.issuedAt) <= Clock.now and claim, valid, struck, lane, entry.rivals)
    lane.queue.shrunk = math.max(0, lane.queue.shrunk - (claim and 1 or 0))
  end
  for i = presented.first, claim and struck <= presented.last - presented.first and presented.last or 0 do
    Leases.recall(claim, presented.jobs[i])
  end
end

-- lapse takes back the tickets of a generation that nobody claimed. It returns how many.
function Tickets.lapse(generation)
  local entry = Tickets.load({generation})[generation]
  if not entry then
    return 0
  end
  local ids = Shard.split(entry.ids)
  Tickets.present(nil, entry, {joined = entry.ids, jobs = Jobs.load(ids), first = 1, last = #ids})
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
      Expirations.clear(Expirations.TICKET, generation)
    else
      store(generation, entry.issuedAt, entry.rivals, entry.lane, entry.ids)
    end
  end
  open = {}
end

return Tickets
