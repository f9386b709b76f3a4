-- The layout of a job's record: two lines of tab-separated text, in which '' is a value that is
-- not set. internal/store/codec/record.go is its Go twin.
--
-- The first line is the header: all that decides what may happen to the job. Jobs that were submitted
-- or claimed together have the same header, so it is decoded once, shared, and never changed in place.
-- The second is the job's own: its lease, and a body that is decoded only when it is needed.
local Record = {}

local byte, find, match, sub = string.byte, string.find, string.match, string.sub

local LETTERS = {waiting = 'w', running = 'r', succeeded = 's', dead = 'd', cancelled = 'c', expired = 'x'}
local STATES = {w = 'waiting', r = 'running', s = 'succeeded', d = 'dead', c = 'cancelled', x = 'expired'}

local FIELD = '([^\t]*)\t'
local HEADER = '^' .. string.rep(FIELD, 17) .. '(.*)\n'
local BODY = '^\t' .. string.rep(FIELD, 12) .. '()'
local START = '^(\t' .. FIELD .. FIELD .. ')' -- a body's first two fields together, its page, its run time
local SCHEDULE = '^\t' .. string.rep('[^\t]*\t', 8) .. '([^\t]*)'
local KIND = '^\t' .. string.rep('[^\t]*\t', 9) .. '([^\t]*)'

-- A header's flags say what else must know when its jobs move.
Record.SCHEDULED = 's'
Record.UNIQUE = 'u' -- it holds its unique key
Record.SERIAL = 'l' -- it is in a serial queue while it is unfinished
Record.BLOCKED = 'p' -- and is behind another there

function Record.has(flags, flag)
  return flags ~= '' and find(flags, flag, 1, true) ~= nil
end

function Record.without(flags, flag)
  return (string.gsub(flags, flag, ''))
end

local function decodeHeader(encoded)
  local state, attempts, leaseBatch, deadline, length, holder, worker, startedAt, changedAt, minDispatchId, expiresAt,
    kilobytes, errorBytes, savedBytes, cause, timeout, flags, lane = match(encoded, HEADER)
  return {
    encoded = encoded, -- with its line feed
    state = STATES[state],
    attempts = attempts,
    leaseBatch = leaseBatch, -- while running; see lease_batches.lua
    deadline = deadline,
    length = length,
    holder = holder, -- the claim's token while running, and then the outcome reported
    worker = worker,
    startedAt = startedAt,
    changedAt = changedAt,
    minDispatchId = minDispatchId, -- tickets of a lower dispatch id are stale
    expiresAt = expiresAt,
    kilobytes = kilobytes, -- whole ones, in the payload and body
    errorBytes = errorBytes,
    savedBytes = savedBytes, -- see saved.lua
    cause = cause, -- while dead; see causes.lua
    timeout = timeout,
    flags = flags,
    lane = lane,
  }
end

-- with returns a header with some fields changed.
function Record.with(header, changes)
  local h = {
    encoded = '', state = header.state, attempts = header.attempts, leaseBatch = header.leaseBatch,
    deadline = header.deadline, length = header.length, holder = header.holder, worker = header.worker,
    startedAt = header.startedAt, changedAt = header.changedAt, minDispatchId = header.minDispatchId,
    expiresAt = header.expiresAt, kilobytes = header.kilobytes, errorBytes = header.errorBytes,
    savedBytes = header.savedBytes, cause = header.cause, timeout = header.timeout, flags = header.flags,
    lane = header.lane,
  }
  for field, value in pairs(changes) do
    h[field] = value
  end
  h.encoded = table.concat({
    LETTERS[h.state], h.attempts, h.leaseBatch, h.deadline, h.length, h.holder, h.worker, h.startedAt, h.changedAt,
    h.minDispatchId, h.expiresAt, h.kilobytes, h.errorBytes, h.savedBytes, h.cause, h.timeout, h.flags, h.lane .. '\n',
  }, '\t')
  return h
end

function Record.newHeader(lane, expiresAt, kilobytes, timeout, flags)
  return Record.with(decodeHeader('w\t0' .. string.rep('\t', 16) .. '\n'), {
    lane = lane, expiresAt = expiresAt, kilobytes = kilobytes, timeout = timeout, flags = flags,
  })
end

local headers = {}

-- Jobs that are read together are mostly alike, and Lua hashes all of each string that it makes.
-- So the last record's parts are used again where they fit.
local lastText, lastHeader, lastLease, lastBody

-- decode returns a job, and whether its header is one that has not been seen before.
function Record.decode(id, text)
  local fresh = false
  if text ~= lastText then
    if not lastText or find(text, lastHeader.encoded, 1, true) ~= 1 then
      local encoded = sub(text, 1, find(text, '\n', 1, true))
      fresh = not headers[encoded]
      lastHeader = headers[encoded] or decodeHeader(encoded)
      headers[encoded] = lastHeader
    end
    local cut = #lastHeader.encoded
    -- The lease is kept after a report, to know its repeat.
    lastLease = byte(text, cut + 1) == 9 and '' or sub(text, cut + 1, cut + 14)
    lastBody = sub(text, cut + #lastLease + 1)
    lastText = text
  end
  return {id = id, header = lastHeader, lease = lastLease, body = lastBody}, fresh
end

function Record.encode(job)
  return job.header.encoded .. job.lease .. job.body
end

-- newBody takes the rest of the body, from firstRun on, as Go encodes it.
function Record.newBody(page, runAt, createdAt, spec)
  return '\t' .. page .. '\t' .. runAt .. '\t' .. createdAt .. '\t' .. spec
end

function Record.page(job)
  return (select(2, match(job.body, START)))
end

-- pageIn is Record.page for a record that is not decoded.
function Record.pageIn(text)
  return match(text, '^%x*\t([^\t]*)', find(text, '\n', 1, true) + 1)
end

function Record.runAt(job)
  return (select(3, match(job.body, START)))
end

-- eachGroup calls action(page, runAt, first, last) for each group of adjacent jobs that share a page and a run time.
function Record.eachGroup(jobs, action)
  local first = 1
  while jobs[first] do
    local body, last = jobs[first].body, first
    local start, page, runAt = match(body, START)
    while jobs[last + 1] and (jobs[last + 1].body == body or find(jobs[last + 1].body, start, 1, true) == 1) do
      last = last + 1
    end
    action(page, runAt, first, last)
    first = last + 1
  end
end

function Record.schedule(job)
  return match(job.body, SCHEDULE)
end

function Record.kind(job)
  return match(job.body, KIND)
end

function Record.details(job)
  local page, runAt, createdAt, firstRun, maxAttempts, backoffBase, backoffMax, key, schedule, kind, unique, serial,
    rest = match(job.body, BODY)
  return {
    page = page,
    runAt = runAt,
    createdAt = createdAt,
    firstRun = firstRun, -- or the occasion; not set while it is the same as runAt
    maxAttempts = maxAttempts,
    backoffBase = backoffBase,
    backoffMax = backoffMax,
    key = key,
    schedule = schedule,
    kind = kind,
    unique = unique,
    serial = serial,
    rest = sub(job.body, rest), -- read only by Go
  }
end

function Record.setDetails(job, d)
  job.body = table.concat({
    '', d.page, d.runAt, d.createdAt, d.firstRun, d.maxAttempts, d.backoffBase, d.backoffMax, d.key, d.schedule,
    d.kind, d.unique, d.serial, d.rest,
  }, '\t')
end

function Record.kilobytes(job, payload)
  return string.format('%d', math.floor((#payload + #job.body) / 1024))
end

-- A setting at its default is left out.

function Record.timeout(header)
  return tonumber(header.timeout) or 3600000
end

function Record.maxAttempts(job)
  return tonumber(Record.details(job).maxAttempts) or 20
end

function Record.backoff(job)
  local details = Record.details(job)
  return tonumber(details.backoffBase) or 1000, tonumber(details.backoffMax) or 3600000
end

return Record
