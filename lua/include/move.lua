-- The one way in which a job changes state. It works out which indexes and counters change, and
-- buffers the writes. A job moves at most once between two commits.
local Calendar = require('calendar')
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Pages = require('pages')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')
local Workers = require('workers')

local Move = {}

local write = Redis.write

-- Running jobs are few and are found by their leases, so a start changes no index of pages.
local INDEX = {
  waiting = 'open', running = 'open',
  succeeded = 'succeeded', dead = 'dead', cancelled = 'cancelled', expired = 'expired',
}

local finished = {} -- ids for the retention index, where one member serves them all

-- enqueue puts a waiting job in its place in its lane.
function Move.enqueue(job, lane)
  local runAt = tonumber(job.runAt)
  write('ZADD', lane.key, job.runAt, job.id)
  if not lane.head or runAt < lane.head then
    lane.head = runAt
  end
  return runAt
end

local function leave(job, lane)
  local state, tenant, queue = job.state, lane.tenant, lane.queue
  tenant[state] = tenant[state] - 1
  queue[state] = queue[state] - 1
  if state == 'waiting' then
    lane.waiting = lane.waiting - 1
    Calendar.count(queue, tonumber(job.runAt), -1)
    if not job.picked then
      write('ZREM', lane.key, job.id)
      lane.headUnknown = true
    end
    if job.expiresAt ~= '' then
      write('ZREM', Keys.expiries, job.id)
    end
  elseif state == 'running' then
    lane.running = lane.running - 1
    tenant.loosened = true
    tenant.freedIn = queue
    write('ZREM', Keys.deadlines, job.id)
    write('HDEL', Keys.leases, job.lease)
    Workers.countLease(job, -1)
    job.deadline = ''
  end
end

local function enter(job, lane)
  local state, tenant, queue = job.state, lane.tenant, lane.queue
  tenant[state] = tenant[state] + 1
  queue[state] = queue[state] + 1
  if state == 'waiting' then
    lane.waiting = lane.waiting + 1
    Calendar.count(queue, Move.enqueue(job, lane), 1)
    if job.expiresAt ~= '' then
      write('ZADD', Keys.expiries, job.expiresAt, job.id)
    end
  elseif state == 'running' then
    lane.running = lane.running + 1
    write('ZADD', Keys.deadlines, job.deadline, job.id)
    Workers.countLease(job, 1)
  elseif state ~= 'dead' then
    finished[#finished + 1] = job.id
  end
end

-- create stores a new job as waiting.
function Move.create(job, runAt)
  local lane = Lanes.change(Lanes.get(job.lane))
  Jobs.change(job).state = 'waiting'
  job.runAt = runAt
  job.page = Pages.add(job.id)
  lane.index = lane.index or 'tenant:' .. lane.tenant.name
  Pages.count(Pages.ALL, job.page, 1)
  Pages.count(lane.index, job.page, 1)
  Pages.count(INDEX.waiting, job.page, 1)
  enter(job, lane)
end

local function reschedule(job, runAt)
  local details = Record.details(job)
  if details.firstRun == '' then
    details.firstRun = job.runAt
    Record.setDetails(job, details)
  end
  job.runAt = Clock.text(runAt)
end

-- to moves a job to a state, which may be its own, and optionally to another run time and lane.
function Move.to(job, state, runAt, laneName)
  local lane = Lanes.change(Lanes.get(job.lane))
  Jobs.change(job)
  leave(job, lane)
  if state ~= job.state then
    if INDEX[state] ~= INDEX[job.state] then
      Pages.count(INDEX[job.state], job.page, -1)
      Pages.count(INDEX[state], job.page, 1)
    end
    job.state = state
    job.changedAt = Clock.nowText
  end
  if runAt then
    reschedule(job, runAt)
  end
  if laneName then
    job.lane = laneName
    lane = Lanes.change(Lanes.get(laneName))
  end
  if state == 'waiting' then
    job.picked = false
    job.void = Shard.allocate(Shard.number)
  end
  enter(job, lane)
end

function Move.commit()
  if #finished > 0 then
    write('ZADD', Keys.finished, Clock.nowText, table.concat(finished))
    finished = {}
  end
end

return Move
