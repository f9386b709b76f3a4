-- Counts a queue's waiting jobs by the millisecond at which they fall due, which gives an exact
-- count of due jobs without a second index of every job. Only jobs for later are entered, and
-- an entry whose time has passed is simply ignored, so starting a job costs nothing here.
--
-- A span is a hash of the counts in ten seconds, with their total. Keys.calendar lists the spans.
local Clock = require('clock')
local Keys = require('keys')
local Queues = require('queues')
local Redis = require('redis')
local Shard = require('shard')

local DueHistogram = {}

local SPAN = 10000
local TOTAL = 'total'

local changes = {} -- by queue, span and field
local passed

-- Entries count as passed up to the latest time seen, so that a clock that steps back
-- cannot make a job leave a calendar that it never entered.
local function horizon()
  passed = passed or math.max(Shard.row().seen, Clock.now)
  return passed
end

DueHistogram.horizon = horizon

local function within(parent, name)
  parent[name] = parent[name] or {}
  return parent[name]
end

-- count adds delta to the jobs of a queue that are due at runAt.
function DueHistogram.count(queue, runAt, delta)
  if runAt > horizon() then
    local offset = runAt % SPAN
    local span = within(within(changes, queue.name), runAt - offset)
    span[offset] = (span[offset] or 0) + delta
    span[TOTAL] = (span[TOTAL] or 0) + delta
    queue.future = queue.future + delta
  end
end

local function commitSpan(queueName, start, deltas)
  local name = Clock.text(start) .. ':' .. queueName
  local key, fields, amounts = Keys.span(name), {}, {}
  for field, delta in pairs(deltas) do
    fields[#fields + 1] = field == TOTAL and field or Clock.text(field)
    amounts[#fields] = delta
  end
  for i, before in ipairs(Redis.many('HMGET', key, fields)) do
    local count = (tonumber(before) or 0) + amounts[i]
    if count > 0 then
      Redis.write('HSET', key, fields[i], Clock.text(count))
    else
      Redis.write('HDEL', key, fields[i])
    end
    if fields[i] == TOTAL then
      Redis.schedule(Keys.calendar, name, before and start, count > 0 and start)
    end
  end
end

function DueHistogram.commit()
  if passed then
    Shard.change().seen = passed
  end
  for queueName, spans in pairs(changes) do
    for start, deltas in pairs(spans) do
      commitSpan(queueName, start, deltas)
    end
  end
  changes = {}
end

local function parse(name)
  local start, queueName = string.match(name, '^(%d+):(.*)$')
  return tonumber(start), queueName
end

-- passed returns, by queue, how many entries have passed and are not yet swept.
function DueHistogram.passed()
  local counts = {}
  for _, name in ipairs(Redis.upTo(Keys.calendar, horizon(), -1)) do
    local start, queueName = parse(name)
    local count = counts[queueName] or 0
    if start + SPAN <= passed then
      count = count + tonumber(redis.call('HGET', Keys.span(name), TOTAL))
    else
      local span = redis.call('HGETALL', Keys.span(name))
      for i = 1, #span, 2 do
        if span[i] ~= TOTAL and start + tonumber(span[i]) <= passed then
          count = count + tonumber(span[i + 1])
        end
      end
    end
    counts[queueName] = count
  end
  return counts
end

local SPANS_READ = 2000 -- more than there are queues, so that the spans of one instant always fit

-- ahead returns the start and count of each span from one instant to another, and the instant to go on from
-- if there may be more. With no first instant, it starts with a negative count for the entries that have passed.
function DueHistogram.ahead(from, to)
  local names = redis.call('ZRANGE', Keys.calendar, from and Clock.text(from) or '-inf', Clock.text(to),
    'BYSCORE', 'LIMIT', 0, SPANS_READ)
  local counts, following = {}, names[SPANS_READ] and parse(names[SPANS_READ])
  following = following and math.max(following, parse(names[1]) + SPAN)
  for _, count in pairs(from and {} or DueHistogram.passed()) do
    counts[#counts + 1] = {Clock.now, -count}
  end
  for _, name in ipairs(names) do
    local start = parse(name)
    if start ~= following then
      counts[#counts + 1] = {start, tonumber(redis.call('HGET', Keys.span(name), TOTAL))}
    end
  end
  return counts, following
end

-- sweep deletes up to limit spans that are over, and returns how many.
function DueHistogram.sweep(limit)
  local names = Redis.upTo(Keys.calendar, Clock.now - SPAN, limit)
  for _, name in ipairs(names) do
    horizon()
    local _, queueName = parse(name)
    local queue = Queues.touch(Queues.get(queueName))
    queue.future = queue.future - tonumber(redis.call('HGET', Keys.span(name), TOTAL))
    Redis.write('DEL', Keys.span(name))
    Redis.write('ZREM', Keys.calendar, name)
  end
  return #names
end

return DueHistogram
