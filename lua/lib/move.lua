-- The one way in which jobs change state. It takes a batch (see jobs.lua), works out which indexes
-- and counters change, and buffers the writes. A job moves at most once between two flushes.
local Causes = require('causes')
local Clock = require('clock')
local DueHistogram = require('due_histogram')
local Flags = require('flags')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local LeaseBatches = require('lease_batches')
local Pages = require('pages')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')
local Workers = require('workers')

local Move = {}

-- Running jobs are few and are found by their lease batches, so a start changes no index of pages.
local OPEN = 'open'
local INDEX = {
  waiting = OPEN, running = OPEN,
  succeeded = 'succeeded', dead = 'dead', cancelled = 'cancelled', expired = 'expired',
}

local finished = {} -- ids for the retention index, where one member serves them all

-- setOf returns the sorted set that holds the waiting jobs of a header.
local function setOf(header, lane)
  return Record.has(header.flags, Record.BLOCKED) and Keys.blocked(lane.name) or lane.key
end

-- enqueue puts waiting jobs in their places. With counted, the due histogram learns of them.
function Move.enqueue(batch, lane, counted)
  local key = setOf(batch[1].header, lane)
  local values = Redis.values('ZADD', key)
  Record.eachGroup(batch, function(_, text, first, last)
    local n, runAt = #values, tonumber(text)
    for i = first, last do
      values[n + 1] = text
      values[n + 2] = batch[i].id
      n = n + 2
    end
    if key == lane.key then
      lane.nextRunAt = math.min(lane.nextRunAt or runAt, runAt)
    end
    if counted then
      DueHistogram.count(lane.queue, runAt, last - first + 1)
    end
  end)
end

local function count(lane, state, n)
  lane.tenant[state] = lane.tenant[state] + n
  lane.queue[state] = lane.queue[state] + n
  if state == 'waiting' or state == 'running' then
    lane[state] = lane[state] + n
  end
end

local function leave(batch, header, lane)
  count(lane, header.state, -#batch)
  if header.state == 'running' then
    lane.tenant.dirty = true
    lane.tenant.freedIn = lane.queue
    LeaseBatches.leave(header.leaseBatch, #batch)
    Workers.countLeases(header, -#batch)
  elseif header.state == 'waiting' then
    DueHistogram.horizon()
    if not batch.picked then -- picked jobs were due, and were removed from the lane when they were picked
      lane.nextRunAtUnknown = true
      Redis.writeAll('ZREM', setOf(header, lane), Jobs.ids(batch))
      Record.eachGroup(batch, function(_, text, first, last)
        DueHistogram.count(lane.queue, tonumber(text), first - last - 1)
      end)
    end
    if header.expiresAt ~= '' then
      Redis.writeAll('ZREM', Keys.expiries, Jobs.ids(batch))
    end
  elseif header.state == 'dead' then
    Causes.count(batch, header.cause, -1)
  end
end

local function enter(batch, header, lane)
  Jobs.save(batch, header)
  count(lane, header.state, #batch)
  if header.state == 'waiting' then
    Move.enqueue(batch, lane, true)
    for i = 1, header.expiresAt ~= '' and #batch or 0 do
      Redis.write('ZADD', Keys.expiries, header.expiresAt, batch[i].id)
    end
  elseif header.state == 'running' then
    LeaseBatches.open(header.leaseBatch, Jobs.ids(batch), tonumber(header.deadline))
    Workers.countLeases(header, #batch)
  elseif header.state == 'dead' then
    Causes.count(batch, header.cause, 1)
  else
    finished[#finished + 1] = table.concat(Jobs.ids(batch))
  end
end

-- exist enters a batch in the indexes of pages, or with a sign of -1 takes it out.
local function exist(batch, header, lane, sign)
  local pages = Pages.countByPage(batch)
  Pages.count(Pages.ALL, pages, sign)
  Pages.count(Pages.ofTenant(lane.tenant), pages, sign)
  Pages.count(INDEX[header.state], pages, sign)
end

-- create stores new jobs, whose bodies have their pages.
function Move.create(batch, header)
  local lane = Lanes.change(Lanes.get(header.lane))
  exist(batch, header, lane, 1)
  local flags = header.flags ~= '' and Flags.follow(batch, header.flags, lane.tenant, false, header.state) or ''
  enter(batch, flags == header.flags and header or Record.with(header, {flags = flags}), lane)
end

-- restore stores jobs from an export, in any state but running. The caller follows their flags.
function Move.restore(jobs)
  local bySecond = {} -- retention counts from when they finished, not from now
  for _, job in ipairs(jobs) do
    local header, before = job.header, #finished
    local lane = Lanes.change(Lanes.get(header.lane))
    exist({job}, header, lane, 1)
    enter({job}, header, lane)
    if #finished > before then
      local second = Clock.text(math.ceil(tonumber(header.changedAt) / 1000) * 1000)
      bySecond[second] = (bySecond[second] or '') .. table.remove(finished)
    end
  end
  for second, ids in pairs(bySecond) do
    Redis.write('ZADD', Keys.finished, second, ids)
  end
end

-- erase removes a batch in any state, with its keys.
function Move.erase(batch)
  local header = batch[1].header
  local lane = Lanes.change(Lanes.get(header.lane))
  leave(batch, header, lane)
  exist(batch, header, lane, -1)
  Flags.follow(batch, header.flags, lane.tenant, header.state, false)
  Jobs.erase(batch, lane.tenant)
end

local function reschedule(job, runAt)
  local details = Record.details(job)
  details.firstRun = details.firstRun ~= '' and details.firstRun or details.runAt
  details.runAt = Clock.text(runAt)
  Record.setDetails(job, details)
end

-- to moves a batch to a state, which may be its own. changes are other fields of the header, and
-- runAt, if given, is a new run time.
function Move.to(batch, state, changes, runAt)
  local from = batch[1].header
  local lane = Lanes.change(Lanes.get(from.lane))
  leave(batch, from, lane)
  changes.state = state
  changes.changedAt = state ~= from.state and Clock.nowText or nil
  changes.minDispatchId = state == 'waiting' and Shard.allocate(Shard.number) or nil
  if from.state == 'running' then
    changes.leaseBatch = ''
    changes.deadline = ''
    changes.length = ''
  elseif from.state == 'dead' and state ~= 'dead' then
    changes.cause = ''
  end
  if from.flags ~= '' then
    changes.flags = Flags.follow(batch, changes.flags or from.flags, lane.tenant, from.state, state)
  end
  if INDEX[state] ~= INDEX[from.state] then
    local pages = Pages.countByPage(batch)
    Pages.count(INDEX[from.state], pages, -1)
    Pages.count(INDEX[state], pages, 1)
  end
  for i = 1, runAt and #batch or 0 do
    reschedule(batch[i], runAt)
  end
  local header = Record.with(from, changes)
  enter(batch, header, Lanes.change(Lanes.get(header.lane)))
end

-- replay makes finished jobs wait again, until runAt or now, with no attempts spent and no expiry.
function Move.replay(batch, runAt)
  Move.to(batch, 'waiting', {attempts = '0', expiresAt = ''}, runAt or Clock.now)
end

-- cancel also ends the lease of a running job.
function Move.cancel(batch)
  Move.to(batch, 'cancelled', {holder = batch[1].header.state == 'running' and '' or nil})
end

-- unblock moves jobs that are now first in their serial queues into their lanes.
function Move.unblock(ids)
  for _, batch in ipairs(Jobs.batches(Jobs.load(ids))) do
    Move.to(batch, 'waiting', {flags = Record.without(batch[1].header.flags, Record.BLOCKED)})
  end
end

function Move.commit()
  if #finished > 0 then
    Redis.write('ZADD', Keys.finished, Clock.nowText, table.concat(finished))
    finished = {}
  end
end

return Move
