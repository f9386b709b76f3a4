-- The ways in which an attempt ends.
local Args = require('args')
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Leases = require('leases')
local Move = require('move')
local Queues = require('queues')
local Record = require('record')
local Redis = require('redis')

local Attempts = {}

local ERRORS_KEPT = 10
local QUICK = 50 -- milliseconds; a job this short counts towards its queue's pace

-- A job's errors are lines of the attempt, the time and the text as a JSON string.
local function recordError(job, quoted)
  local errors = job.errorBytes ~= '' and redis.call('HGET', Keys.errors, job.id) or ''
  local ends = {}
  repeat
    local at = string.find(errors, '\n', (ends[#ends] or 0) + 1, true)
    ends[#ends + 1] = at
  until not at
  if #ends >= ERRORS_KEPT then
    errors = string.sub(errors, ends[1] + 1)
  end
  errors = errors .. job.attempts .. '\t' .. Clock.nowText .. '\t' .. quoted .. '\n'
  job.errorBytes = Clock.text(#errors)
  Redis.write('HSET', Keys.errors, job.id, errors)
end

local function fail(job, quoted, permanent, runAt)
  recordError(job, quoted)
  if permanent or tonumber(job.attempts) >= Record.maxAttempts(job) then
    Move.to(job, 'dead')
  else
    Move.to(job, 'waiting', runAt)
  end
end

local function refund(job, runAt)
  job.attempts = Clock.text(tonumber(job.attempts) - 1)
  Move.to(job, 'waiting', runAt)
end

-- void makes every later use of a job's last lease a lost one, a repeated report included.
function Attempts.void(job)
  job.lease = ''
  job.holder = ''
end

-- release gives a job back with its attempt refunded. It regains its place in its lane.
function Attempts.release(job)
  refund(job)
  Attempts.void(job)
end

-- expire ends an attempt whose lease has run out.
function Attempts.expire(job)
  local timeout = Record.timeout(job)
  local timedOut = timeout > 0 and tonumber(job.deadline) >= tonumber(job.startedAt) + timeout
  fail(job, timedOut and '"timed out: the attempt reached the job\'s timeout, and its lease expired"'
    or '"lease expired: the worker neither renewed it nor reported"', false, Clock.now)
  Attempts.void(job)
end

local function backoff(job, chance)
  local base, max = Record.backoff(job)
  return math.floor(math.min(max, base * 2 ^ math.min(tonumber(job.attempts) - 1, 62)) * (1 + chance / 2000))
end

local OUTCOMES = {
  s = function(job, report)
    if report.text ~= '' then
      Redis.write('HSET', Keys.results, job.id, report.text)
    end
    if Clock.now - tonumber(job.startedAt) < QUICK then
      Queues.pace(Lanes.get(job.lane).queue, 1)
    end
    Move.to(job, 'succeeded')
  end,
  f = function(job, report)
    fail(job, report.text, false, Clock.after(report.wait or backoff(job, report.chance)))
  end,
  p = function(job, report) fail(job, report.text, true) end,
  z = function(job, report) refund(job, Clock.after(report.wait or 0)) end,
}

-- A report is a job id, a lease, an outcome, and a text: the result, or the error as a JSON string.
-- The outcome is s (succeeded), p (failed for good), r (released), z (snoozed) or f (failed). The
-- last two are followed by the wait, or '' for the backoff, and a random number below 1,000.
local function readReport()
  local id, lease, outcome, text = Args.take(4)
  local report = {id = id, lease = lease, outcome = outcome, text = text}
  if outcome == 'f' or outcome == 'z' then
    report.wait = Args.number()
    report.chance = Args.number()
  end
  return report
end

local function apply(report)
  local job = Jobs.get(report.id)
  if not job then
    return 'n'
  elseif not Leases.holds(job, report.lease) then
    return job.state ~= 'running' and job.lease == report.lease and job.holder == report.outcome and '.' or 'l'
  elseif report.outcome == 'r' then
    Attempts.release(job)
  else
    OUTCOMES[report.outcome](job, report)
    job.holder = report.outcome
  end
  return '.'
end

-- finish reads a list of reports from the arguments and applies them. It returns a character
-- for each: '.' accepted, now or before; 'l' lease lost; 'n' no such job.
function Attempts.finish()
  local reports, ids, answers = Args.list(readReport), {}, {}
  for i = 1, #reports do
    ids[i] = reports[i].id
  end
  Jobs.load(ids)
  for i = 1, #reports do
    answers[i] = apply(reports[i])
  end
  return table.concat(answers)
end

return Attempts
