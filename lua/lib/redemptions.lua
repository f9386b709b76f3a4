-- What becomes of tickets: a worker claims them or hands them back, or they expire.
local Claims = require('claims')
local Clock = require('clock')
local Expirations = require('expirations')
local Jobs = require('jobs')
local Lanes = require('lanes')
local Rows = require('rows')
local Shard = require('shard')
local Tickets = require('tickets')

local Redemptions = {}

local MOST_SHIFT = 4

-- remove takes some jobs out of a ticket's row. It returns those that were in it, with false for any that is gone.
local function remove(ticket, joined, jobs)
  if joined == ticket.ids then
    ticket.ids = ''
    return jobs
  elseif string.sub(ticket.ids, 1, #joined) == joined then
    ticket.ids = string.sub(ticket.ids, #joined + 1)
    return jobs
  end
  local asked, found, rest = {}, {}, {}
  for i, id in ipairs(Shard.split(joined)) do
    asked[id] = jobs[i]
  end
  for _, id in ipairs(Shard.split(ticket.ids)) do
    if asked[id] == nil then
      rest[#rest + 1] = id
    else
      found[#found + 1] = asked[id]
    end
  end
  ticket.ids = table.concat(rest)
  return found
end

-- resolve returns how many of the jobs were still out.
local function resolve(claim, ticket, joined, jobs)
  local lane, number = Lanes.change(Lanes.get(ticket.lane)), Shard.numberOf(ticket.name)
  local removed, valid = remove(Rows.touch(ticket), joined, jobs), {}
  for i = 1, #removed do
    local job = removed[i]
    if not job and number > Shard.row().erasedUpTo then
      Shard.change().damaged = true
    elseif job and job.status.state == 'waiting' and job.status.staleUpTo < number then
      valid[#valid + 1] = job
    end
  end
  if ticket.ids == '' then
    Expirations.clear(Expirations.TICKET, ticket.name)
  end
  -- They were due when they were issued, which proves nothing if the clock has gone back since.
  Claims.resolve(ticket.issuedAt <= Clock.now and claim, valid, #removed, lane, ticket.contenders, ticket.early)
  if claim and lane.queue.windowShift > 0 then
    lane.queue.windowShift = lane.queue.windowShift - 1
  end
  return #removed
end

-- redeem resolves some tickets of one dispatch: for a claim, or with none to take them back.
-- It takes their ids, joined, and their jobs.
function Redemptions.redeem(claim, dispatchId, joined, jobs)
  local ticket = Tickets.get(dispatchId)
  local resolved = ticket.ids ~= '' and resolve(claim, ticket, joined, jobs) or 0
  if claim and resolved < #jobs then
    for i = 1, #jobs do
      Claims.addIfRepeat(claim, jobs[i])
    end
  end
end

-- expire takes back the tickets of a dispatch that nobody claimed, and halves its queue's window once in a script.
-- It returns how many.
function Redemptions.expire(dispatchId)
  local ticket = Tickets.get(dispatchId)
  if ticket.ids == '' then
    return 0
  end
  local count = resolve(nil, ticket, ticket.ids, Jobs.load(Shard.split(ticket.ids)))
  local queue = Lanes.get(ticket.lane).queue
  if not queue.halved then
    queue.halved = true
    queue.windowShift = math.min(queue.windowShift + 1, MOST_SHIFT)
  end
  return count
end

return Redemptions
