-- Issues tickets. The jobs of one JetStream message share a dispatch id and one row, so issuing them
-- touches no job. A job that changes makes its ticket stale through its status.
local Clock = require('clock')
local Expirations = require('expirations')
local Lanes = require('lanes')
local Queues = require('queues')
local Rows = require('rows')
local Shard = require('shard')
local Tenants = require('tenants')

local Tickets = Rows.define({
  letter = Layout.RowTicket, decode = Layout.decodeTicket, encode = Layout.encodeTicket,
  keep = function(ticket) return ticket.ids ~= '' end,
})

-- messages lists what the caller must publish.
Tickets.messages = {}

local PER_MESSAGE = 250

local budget = 500 -- tickets that this script may still issue
local encodeMessage = Layout.encodeMessage

local function send(lane, ids, contenders, early)
  local queue, messages = lane.queue, Tickets.messages
  -- A message goes to one worker, so it is no larger than a fair part of the free slots.
  local size = math.min(PER_MESSAGE, math.ceil(queue.demand / math.max(1, queue.idleWorkers)))
  for first = 1, #ids, size do
    local ticket = Rows.touch(Tickets.create((Shard.allocate(Shard.number))))
    ticket.lane = lane.name
    ticket.issuedAt = Clock.now
    ticket.early = early
    ticket.contenders = contenders
    ticket.ids = table.concat(ids, '', first, math.min(first + size - 1, #ids))
    Expirations.set(Expirations.TICKET, ticket.name, Clock.now + Layout.TicketLifetime)
    messages[#messages + 1] = encodeMessage({lane = lane.name, dispatchId = ticket.name, ids = ticket.ids})
  end
  budget = budget - #ids
end

local function hasDueJobs(queue)
  if queue.readyHigh + queue.readyNormal + queue.readyLow > 0 then
    return true
  end
  for _, lane in ipairs(queue.changedLanes) do
    if lane.due > 0 and lane.priority and Lanes.room(lane) > 0 then
      return true
    end
  end
  return false
end

-- issue fills a queue's window with due jobs. Commit.beforePicking must go first.
function Tickets.issue(queue)
  local room = math.min(Queues.window(queue), budget)
  if room > 0 and hasDueJobs(queue) then
    for _, pick in ipairs(require('selection').pick(queue, room)) do
      send(pick.lane, pick.ids, pick.contenders, false)
    end
  end
end

-- spareRoom returns how many tickets a queue can take with nothing to decide: it has no backlog, pause or rate.
function Tickets.spareRoom(queue)
  if queue.paused or queue.limit or queue.demand == 0 or hasDueJobs(queue) then
    return 0
  end
  return math.min(Queues.window(queue), budget)
end

-- isFree reports whether a changed lane has no backlog, and no limit of its tenant to hold a job back.
function Tickets.isFree(lane)
  return lane.due == 0 and Tenants.limits(lane.tenant).unlimited
end

-- issueDirect issues tickets for new jobs of a free lane, within its queue's spare room.
function Tickets.issueDirect(lane, ids)
  Lanes.charge(lane, '', #ids)
  send(lane, ids, '', false)
end

-- issueEarly issues tickets for a lane's jobs that fall due within `lead` milliseconds, if they are few for the
-- free slots. Their workers wait out the rest, so they start on time and share their calls.
function Tickets.issueEarly(lane, lead)
  local queue = lane.queue
  local most = math.min(Tickets.spareRoom(queue), math.floor(queue.demand / 2) - queue.out)
  if most > 0 and Tickets.isFree(Lanes.change(lane)) then
    local ids = Lanes.takeEarly(lane, Clock.now + lead, most)
    Lanes.charge(lane, '', #ids)
    send(lane, ids, '', true)
  end
end

return Tickets
