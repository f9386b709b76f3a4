-- The one way in which jobs change state. It takes a run (see jobs.lua), works out which indexes
-- and counters change, and buffers the writes. A job moves at most once between two flushes.
local DueHistogram = require('due_histogram')
local Causes = require('causes')
local Clock = require('clock')
local LeaseBatches = require('lease_batches')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Flags = require('flags')
local Pages = require('pages')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')
local Workers = require('workers')

local Move = {}

-- Running jobs are few and are found by their grants, so a start changes no index of pages.
local OPEN = 'open'
local INDEX = {
  waiting = OPEN, running = OPEN,
  succeeded = 'succeeded', dead = 'dead', cancelled = 'cancelled', expired = 'expired',
}

local finished = {} -- ids for the retention index, where one member serves them all

-- setOf returns the sorted set that holds the waiting jobs of a head.
local function setOf(head, lane)
  return Record.has(head.links, Record.PARKED) and Keys.parked(lane.name) or lane.key
end

-- enqueue puts waiting jobs in their places. With counted, the calendar learns of them.
function Move.enqueue(run, lane, counted)
  local key = setOf(run[1].head, lane)
  local values = Redis.values('ZADD', key)
  Record.eachStretch(run, function(_, text, first, last)
    local n, runAt = #values, tonumber(text)
    for i = first, last do
      values[n + 1] = text
      values[n + 2] = run[i].id
      n = n + 2
    end
    if key == lane.key then
      lane.head = math.min(lane.head or runAt, runAt)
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

local function leave(run, head, lane)
  count(lane, head.state, -#run)
  if head.state == 'running' then
    lane.tenant.loosened = true
    lane.tenant.freedIn = lane.queue
    LeaseBatches.leave(head.grant, #run)
    Workers.countLeases(head, -#run)
  elseif head.state == 'waiting' then
    DueHistogram.horizon()
    if not run.picked then -- or they are out of the lane already, and their time has come
      lane.headUnknown = true
      Redis.writeAll('ZREM', setOf(head, lane), Jobs.ids(run))
      Record.eachStretch(run, function(_, text, first, last)
        DueHistogram.count(lane.queue, tonumber(text), first - last - 1)
      end)
    end
    if head.expiresAt ~= '' then
      Redis.writeAll('ZREM', Keys.expiries, Jobs.ids(run))
    end
  elseif head.state == 'dead' then
    Causes.count(run, head.cause, -1)
  end
end

local function enter(run, head, lane)
  Jobs.save(run, head)
  count(lane, head.state, #run)
  if head.state == 'waiting' then
    Move.enqueue(run, lane, true)
    for i = 1, head.expiresAt ~= '' and #run or 0 do
      Redis.write('ZADD', Keys.expiries, head.expiresAt, run[i].id)
    end
  elseif head.state == 'running' then
    LeaseBatches.open(head.grant, Jobs.ids(run), tonumber(head.deadline))
    Workers.countLeases(head, #run)
  elseif head.state == 'dead' then
    Causes.count(run, head.cause, 1)
  else
    finished[#finished + 1] = table.concat(Jobs.ids(run))
  end
end

-- exist enters a run in the indexes of pages, or with a sign of -1 takes it out.
local function exist(run, head, lane, sign)
  local pages = Pages.tally(run)
  Pages.count(Pages.ALL, pages, sign)
  Pages.count(Pages.ofTenant(lane.tenant), pages, sign)
  Pages.count(INDEX[head.state], pages, sign)
end

-- create stores new jobs, whose tails have their pages.
function Move.create(run, head)
  local lane = Lanes.change(Lanes.get(head.lane))
  exist(run, head, lane, 1)
  local links = head.links ~= '' and Flags.follow(run, head.links, lane.tenant, false, head.state) or ''
  enter(run, links == head.links and head or Record.with(head, {links = links}), lane)
end

-- restore stores jobs from an export, in any state but running. The caller follows their links.
function Move.restore(jobs)
  local bySecond = {} -- retention counts from when they finished, not from now
  for _, job in ipairs(jobs) do
    local head, before = job.head, #finished
    local lane = Lanes.change(Lanes.get(head.lane))
    exist({job}, head, lane, 1)
    enter({job}, head, lane)
    if #finished > before then
      local second = Clock.text(math.ceil(tonumber(head.changedAt) / 1000) * 1000)
      bySecond[second] = (bySecond[second] or '') .. table.remove(finished)
    end
  end
  for second, ids in pairs(bySecond) do
    Redis.write('ZADD', Keys.finished, second, ids)
  end
end

-- erase removes a run in any state, with its keys.
function Move.erase(run)
  local head = run[1].head
  local lane = Lanes.change(Lanes.get(head.lane))
  leave(run, head, lane)
  exist(run, head, lane, -1)
  Flags.follow(run, head.links, lane.tenant, head.state, false)
  Jobs.erase(run, lane.tenant)
end

local function reschedule(job, runAt)
  local details = Record.details(job)
  details.firstRun = details.firstRun ~= '' and details.firstRun or details.runAt
  details.runAt = Clock.text(runAt)
  Record.setDetails(job, details)
end

-- to moves a run to a state, which may be its own. changes are other fields of the head, and
-- runAt, if given, is a new run time.
function Move.to(run, state, changes, runAt)
  local from = run[1].head
  local lane = Lanes.change(Lanes.get(from.lane))
  leave(run, from, lane)
  changes.state = state
  changes.changedAt = state ~= from.state and Clock.nowText or nil
  changes.void = state == 'waiting' and Shard.allocate(Shard.number) or nil
  if from.state == 'running' then
    changes.grant = ''
    changes.deadline = ''
    changes.length = ''
  elseif from.state == 'dead' and state ~= 'dead' then
    changes.cause = ''
  end
  if from.links ~= '' then
    changes.links = Flags.follow(run, changes.links or from.links, lane.tenant, from.state, state)
  end
  if INDEX[state] ~= INDEX[from.state] then
    local pages = Pages.tally(run)
    Pages.count(INDEX[from.state], pages, -1)
    Pages.count(INDEX[state], pages, 1)
  end
  for i = 1, runAt and #run or 0 do
    reschedule(run[i], runAt)
  end
  local head = Record.with(from, changes)
  enter(run, head, Lanes.change(Lanes.get(head.lane)))
end

-- replay makes finished jobs wait again, until runAt or now, with no attempts spent and no expiry.
function Move.replay(run, runAt)
  Move.to(run, 'waiting', {attempts = '0', expiresAt = ''}, runAt or Clock.now)
end

-- cancel voids the lease of a running job.
function Move.cancel(run)
  Move.to(run, 'cancelled', {holder = run[1].head.state == 'running' and '' or nil})
end

-- unpark lets jobs whose turn has come into their lanes.
function Move.unpark(ids)
  for _, run in ipairs(Jobs.runs(Jobs.load(ids))) do
    Move.to(run, 'waiting', {links = Record.without(run[1].head.links, Record.PARKED)})
  end
end

function Move.commit()
  if #finished > 0 then
    Redis.write('ZADD', Keys.finished, Clock.nowText, table.concat(finished))
    finished = {}
  end
end

return Move
