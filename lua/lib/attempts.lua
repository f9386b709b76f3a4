-- The ways in which an attempt ends.
local Args = require('args')
local Causes = require('causes')
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Leases = require('leases')
local Move = require('move')
local Queues = require('queues')
local Record = require('record')
local Redis = require('redis')
local Saved = require('saved')
local Shard = require('shard')

-- ended lists the attempts that this script has ended, for metrics. Each entry is a lane; an outcome, or
-- 'x' for a lease that expired; the milliseconds taken; how many jobs; their kind; and 1 if the job
-- is dead.
local Attempts = {ended = {}}

local ERRORS_KEPT = 10
local QUICK = 50 -- milliseconds; a job this short counts towards its queue's pace

-- A job's errors are lines of the attempt, the time and the text as a JSON string.
-- recordError returns their size.
local function recordError(job, quoted)
  local errors = job.header.errorBytes ~= '' and redis.call('HGET', Keys.errors, job.id) or ''
  local ends = {}
  repeat
    local at = string.find(errors, '\n', (ends[#ends] or 0) + 1, true)
    ends[#ends + 1] = at
  until not at
  if #ends >= ERRORS_KEPT then
    errors = string.sub(errors, ends[1] + 1)
  end
  errors = errors .. job.header.attempts .. '\t' .. Clock.nowText .. '\t' .. quoted .. '\n'
  Redis.write('HSET', Keys.errors, job.id, errors)
  return Clock.text(#errors)
end

local function note(header, outcome, count, kind, dead)
  local took = Clock.now - tonumber(header.startedAt)
  Attempts.ended[#Attempts.ended + 1] = {header.lane, outcome, took, count, kind, dead and 1 or nil}
end

-- A job remembers the outcome of its last report, by which a repeat is known.
local REMEMBERED = {f = 'f', p = 'p', z = 'z', r = '', x = ''}

-- stop moves a job whose attempt did not succeed.
local function stop(job, report, state, changes, runAt)
  changes.holder = REMEMBERED[report.outcome]
  if report.checkpoint and report.checkpoint ~= '' then
    changes.savedBytes = Saved.write(job, {progress = '', checkpoint = report.checkpoint, step = ''})
  end
  Move.to({job}, state, changes, runAt)
end

local function fail(job, report, runAt)
  local kind = Record.kind(job)
  local dead = report.outcome == 'p' or tonumber(job.header.attempts) >= Record.maxAttempts(job)
  local changes = {
    errorBytes = recordError(job, report.text), cause = dead and Causes.of(kind, report.fingerprint) or nil,
  }
  note(job.header, report.outcome, 1, kind, dead)
  stop(job, report, dead and 'dead' or 'waiting', changes, not dead and runAt)
end

local function refund(job, report, runAt)
  note(job.header, report.outcome, 1, Record.kind(job))
  stop(job, report, 'waiting', {attempts = Clock.text(tonumber(job.header.attempts) - 1)}, runAt)
end

-- Jobs that were submitted together mostly have the same body, which is then read only once.
local function noteSuccesses(batch)
  local counts, body, kind = {}, nil, nil
  for i = 1, #batch do
    if batch[i].body ~= body then
      body = batch[i].body
      kind = Record.kind(batch[i])
    end
    counts[kind] = (counts[kind] or 0) + 1
  end
  for name, count in pairs(counts) do
    note(batch[1].header, 's', count, name)
  end
end

local function succeed(batch)
  local header = batch[1].header
  noteSuccesses(batch)
  if Clock.now - tonumber(header.startedAt) < QUICK then
    Queues.pace(Lanes.get(header.lane).queue, #batch)
  end
  Move.to(batch, 'succeeded', {holder = 's'})
end

-- release gives a job back with its attempt refunded. It regains its place in its lane.
function Attempts.release(job)
  refund(job, {outcome = 'r'})
end

-- expire ends an attempt whose lease has run out. The job keeps its run time, so it does not go behind a backlog.
function Attempts.expire(job)
  local timeout = Record.timeout(job.header)
  local timedOut = timeout > 0 and tonumber(job.header.deadline) >= tonumber(job.header.startedAt) + timeout
  local text = timedOut and "timed out: the attempt reached the job's timeout, and its lease expired"
    or 'lease expired: the worker neither renewed it nor reported'
  fail(job, {outcome = 'x', text = '"' .. text .. '"', fingerprint = text})
end

local function backoff(job, chance)
  local base, max = Record.backoff(job)
  return math.floor(math.min(max, base * 2 ^ math.min(tonumber(job.header.attempts) - 1, 62)) * (1 + chance / 2000))
end

local function apply(job, report)
  if report.outcome == 'r' then
    refund(job, report)
  elseif report.outcome == 'z' then
    refund(job, report, Clock.after(report.wait or 0))
  else
    fail(job, report, Clock.after(report.wait or backoff(job, report.chance)))
  end
end

local PLAIN = {outcome = 's', text = ''}

-- Reports are their job ids, joined; their leases, joined; and a list of those that are not a plain
-- success. Each of these is its place among the reports; an outcome; the result, or the error as a JSON
-- string; the wait, or '' for the backoff; a random number below 1,000; the error's fingerprint; and a checkpoint
-- or ''. The outcomes are s (succeeded), f (failed), p (failed for good), z (snoozed) and r (released).
local function readReports()
  local ids, leases, reports = Shard.split(Args.text()), Shard.split(Args.text()), {}
  Args.list(function()
    local place, outcome, text, wait, chance, fingerprint, checkpoint = Args.take(7)
    reports[tonumber(place)] = {
      outcome = outcome, text = text, wait = tonumber(wait), chance = tonumber(chance), fingerprint = fingerprint,
      checkpoint = checkpoint,
    }
  end)
  return ids, leases, reports
end

-- finish reads reports from the arguments and applies them. It returns a list of those that were
-- refused, as their place and then 'lost' or 'missing'. A repeat of an accepted report is accepted.
function Attempts.finish()
  local ids, leases, reports = readReports()
  local refused, batches, batchOf, succeeded = {}, {}, {}, {}
  for i, job in ipairs(Jobs.load(ids)) do
    local report, header = reports[i] or PLAIN, job and job.header
    if not job or job.lease ~= leases[i] or succeeded[job] or not (batchOf[header] or Leases.valid(header)) then
      local reported = succeeded[job] and 's' or job and header.holder
      if reported ~= report.outcome or job.lease ~= leases[i] then
        refused[#refused + 1] = {i, job and 'lost' or 'missing'}
      end
    elseif report.outcome == 's' then -- gathered into batches, whatever order they came in
      succeeded[job] = true
      local batch = batchOf[header] or {}
      if not batchOf[header] then
        batchOf[header] = batch
        batches[#batches + 1] = batch
      end
      batch[#batch + 1] = job
      if report.text ~= '' then
        Redis.write('HSET', Keys.results, job.id, report.text)
      end
    else
      apply(job, report)
    end
  end
  for _, batch in ipairs(batches) do
    succeed(batch)
  end
  return refused
end

return Attempts
