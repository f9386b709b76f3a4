-- The layout of a job's record: tab-separated text. Values stay text until they are needed
-- as numbers, and '' is a value that is not set. internal/store/record.go is its Go twin.
local Clock = require('clock')

local Record = {}

local LETTERS = {waiting = 'w', running = 'r', succeeded = 's', dead = 'd', cancelled = 'c', expired = 'x'}
local STATES = {w = 'waiting', r = 'running', s = 'succeeded', d = 'dead', c = 'cancelled', x = 'expired'}

local HEAD = '^' .. string.rep('([^\t]*)\t', 16) .. '()'
local DETAILS = '^' .. string.rep('([^\t]*)\t', 6) .. '()'

function Record.decode(id, text)
  local state, page, runAt, attempts, lease, deadline, holder, worker, startedAt, changedAt, void,
    expiresAt, size, errorBytes, timeout, lane, rest = string.match(text, HEAD)
  return {
    id = id,
    text = text, -- false while a change awaits commit
    state = STATES[state],
    page = page,
    runAt = runAt,
    attempts = attempts,
    lease = lease, -- kept after a report, to know its repeat
    deadline = deadline,
    holder = holder, -- the claim's token while running, and then the outcome reported
    worker = worker,
    startedAt = startedAt,
    changedAt = changedAt,
    void = void, -- tickets of a lower generation are stale
    expiresAt = expiresAt,
    size = size, -- of the payload
    errorBytes = errorBytes,
    timeout = timeout,
    lane = lane,
    details = string.sub(text, rest), -- seldom needed, so decoded apart
  }
end

function Record.encode(job)
  job.text = job.text or LETTERS[job.state] .. '\t' .. job.page .. '\t' .. job.runAt .. '\t' .. job.attempts .. '\t' ..
    job.lease .. '\t' .. job.deadline .. '\t' .. job.holder .. '\t' .. job.worker .. '\t' ..
    job.startedAt .. '\t' .. job.changedAt .. '\t' .. job.void .. '\t' .. job.expiresAt .. '\t' ..
    job.size .. '\t' .. job.errorBytes .. '\t' .. job.timeout .. '\t' .. job.lane .. '\t' .. job.details
  return job.text
end

-- new returns a job that is in no state yet. spec is the details from maxAttempts on.
function Record.new(id, lane, expiresAt, size, timeout, spec)
  return {
    id = id, text = false, state = false, page = '', runAt = '', attempts = '0', lease = '', deadline = '',
    holder = '', worker = '', startedAt = '', changedAt = '', void = '', expiresAt = expiresAt, size = size,
    errorBytes = '', timeout = timeout, lane = lane, details = '\t' .. Clock.nowText .. '\t' .. spec,
  }
end

function Record.details(job)
  local firstRun, createdAt, maxAttempts, backoffBase, backoffMax, key, rest = string.match(job.details, DETAILS)
  return {
    firstRun = firstRun, -- not set until runAt has changed
    createdAt = createdAt,
    maxAttempts = maxAttempts,
    backoffBase = backoffBase,
    backoffMax = backoffMax,
    key = key,
    rest = string.sub(job.details, rest), -- read only by Go
  }
end

function Record.setDetails(job, d)
  job.details = table.concat({d.firstRun, d.createdAt, d.maxAttempts, d.backoffBase, d.backoffMax, d.key, d.rest}, '\t')
end

-- A setting at its default is left out.

function Record.timeout(job)
  return job.timeout == '' and 3600000 or tonumber(job.timeout)
end

function Record.maxAttempts(job)
  return tonumber(Record.details(job).maxAttempts) or 20
end

function Record.backoff(job)
  local details = Record.details(job)
  return tonumber(details.backoffBase) or 1000, tonumber(details.backoffMax) or 3600000
end

return Record
