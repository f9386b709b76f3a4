-- The layout of a job's record: two lines of tab-separated text, in which '' is a value that is
-- not set. internal/store/record.go is its Go twin.
--
-- The first line is the head: all that decides what may happen to the job. Jobs that were submitted
-- or claimed together have the same head, so it is decoded once, shared, and never changed in place.
-- The second is the job's own: its lease, and a tail that is decoded only when it is needed.
local Record = {}

local byte, find, match, sub = string.byte, string.find, string.match, string.sub

local LETTERS = {waiting = 'w', running = 'r', succeeded = 's', dead = 'd', cancelled = 'c', expired = 'x'}
local STATES = {w = 'waiting', r = 'running', s = 'succeeded', d = 'dead', c = 'cancelled', x = 'expired'}

local FIELD = '([^\t]*)\t'
local HEAD = '^' .. string.rep(FIELD, 17) .. '(.*)\n'
local TAIL = '^\t' .. string.rep(FIELD, 12) .. '()'
local START = '^(\t' .. FIELD .. FIELD .. ')' -- a tail's first two fields together, its page, its run time
local SCHEDULE = '^\t' .. string.rep('[^\t]*\t', 8) .. '([^\t]*)'
local KIND = '^\t' .. string.rep('[^\t]*\t', 9) .. '([^\t]*)'

-- A head's links say what else must know when its jobs move.
Record.SCHEDULED = 's'
Record.UNIQUE = 'u' -- it holds its unique key
Record.SERIAL = 'l' -- it is in a line while it is unfinished
Record.PARKED = 'p' -- and is behind another there

function Record.has(links, link)
  return links ~= '' and find(links, link, 1, true) ~= nil
end

function Record.without(links, link)
  return (string.gsub(links, link, ''))
end

local function decodeHead(line)
  local state, attempts, grant, deadline, length, holder, worker, startedAt, changedAt, void, expiresAt,
    kilobytes, errorBytes, savedBytes, cause, timeout, links, lane = match(line, HEAD)
  return {
    line = line, -- with its line feed
    state = STATES[state],
    attempts = attempts,
    grant = grant, -- while running; see lease_batches.lua
    deadline = deadline,
    length = length,
    holder = holder, -- the claim's token while running, and then the outcome reported
    worker = worker,
    startedAt = startedAt,
    changedAt = changedAt,
    void = void, -- tickets of a lower generation are stale
    expiresAt = expiresAt,
    kilobytes = kilobytes, -- whole ones, in the payload and tail
    errorBytes = errorBytes,
    savedBytes = savedBytes, -- see saved.lua
    cause = cause, -- while dead; see causes.lua
    timeout = timeout,
    links = links,
    lane = lane,
  }
end

-- with returns a head with some fields changed.
function Record.with(head, changes)
  local h = {
    line = '', state = head.state, attempts = head.attempts, grant = head.grant, deadline = head.deadline,
    length = head.length, holder = head.holder, worker = head.worker, startedAt = head.startedAt,
    changedAt = head.changedAt, void = head.void, expiresAt = head.expiresAt, kilobytes = head.kilobytes,
    errorBytes = head.errorBytes, savedBytes = head.savedBytes, cause = head.cause, timeout = head.timeout,
    links = head.links, lane = head.lane,
  }
  for field, value in pairs(changes) do
    h[field] = value
  end
  h.line = table.concat({
    LETTERS[h.state], h.attempts, h.grant, h.deadline, h.length, h.holder, h.worker, h.startedAt, h.changedAt, h.void,
    h.expiresAt, h.kilobytes, h.errorBytes, h.savedBytes, h.cause, h.timeout, h.links, h.lane .. '\n',
  }, '\t')
  return h
end

function Record.newHead(lane, expiresAt, kilobytes, timeout, links)
  return Record.with(decodeHead('w\t0' .. string.rep('\t', 16) .. '\n'), {
    lane = lane, expiresAt = expiresAt, kilobytes = kilobytes, timeout = timeout, links = links,
  })
end

local heads = {}

-- Jobs that are read together are mostly alike, and Lua hashes all of each string that it makes.
-- So the last record's parts are used again where they fit.
local lastText, lastHead, lastLease, lastTail

-- decode returns a job, and whether its head is one that has not been seen before.
function Record.decode(id, text)
  local fresh = false
  if text ~= lastText then
    if not lastText or find(text, lastHead.line, 1, true) ~= 1 then
      local line = sub(text, 1, find(text, '\n', 1, true))
      fresh = not heads[line]
      lastHead = heads[line] or decodeHead(line)
      heads[line] = lastHead
    end
    local cut = #lastHead.line
    -- The lease is kept after a report, to know its repeat.
    lastLease = byte(text, cut + 1) == 9 and '' or sub(text, cut + 1, cut + 14)
    lastTail = sub(text, cut + #lastLease + 1)
    lastText = text
  end
  return {id = id, head = lastHead, lease = lastLease, tail = lastTail}, fresh
end

function Record.encode(job)
  return job.head.line .. job.lease .. job.tail
end

-- newTail takes the rest of the tail, from firstRun on, as Go spells it.
function Record.newTail(page, runAt, createdAt, spec)
  return '\t' .. page .. '\t' .. runAt .. '\t' .. createdAt .. '\t' .. spec
end

function Record.page(job)
  return (select(2, match(job.tail, START)))
end

-- pageIn is Record.page for a record that is not decoded.
function Record.pageIn(text)
  return match(text, '^%x*\t([^\t]*)', find(text, '\n', 1, true) + 1)
end

function Record.runAt(job)
  return (select(3, match(job.tail, START)))
end

-- eachStretch calls action(page, runAt, first, last) for each row of jobs that share a page and a run time.
function Record.eachStretch(jobs, action)
  local first = 1
  while jobs[first] do
    local tail, last = jobs[first].tail, first
    local start, page, runAt = match(tail, START)
    while jobs[last + 1] and (jobs[last + 1].tail == tail or find(jobs[last + 1].tail, start, 1, true) == 1) do
      last = last + 1
    end
    action(page, runAt, first, last)
    first = last + 1
  end
end

function Record.schedule(job)
  return match(job.tail, SCHEDULE)
end

function Record.kind(job)
  return match(job.tail, KIND)
end

function Record.details(job)
  local page, runAt, createdAt, firstRun, maxAttempts, backoffBase, backoffMax, key, schedule, kind, unique, serial,
    rest = match(job.tail, TAIL)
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
    rest = sub(job.tail, rest), -- read only by Go
  }
end

function Record.setDetails(job, d)
  job.tail = table.concat({
    '', d.page, d.runAt, d.createdAt, d.firstRun, d.maxAttempts, d.backoffBase, d.backoffMax, d.key, d.schedule,
    d.kind, d.unique, d.serial, d.rest,
  }, '\t')
end

function Record.kilobytes(job, payload)
  return string.format('%d', math.floor((#payload + #job.tail) / 1024))
end

-- A setting at its default is left out.

function Record.timeout(head)
  return tonumber(head.timeout) or 3600000
end

function Record.maxAttempts(job)
  return tonumber(Record.details(job).maxAttempts) or 20
end

function Record.backoff(job)
  local details = Record.details(job)
  return tonumber(details.backoffBase) or 1000, tonumber(details.backoffMax) or 3600000
end

return Record
