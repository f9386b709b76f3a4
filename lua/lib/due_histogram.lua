-- Counts a queue's waiting jobs by the millisecond at which they fall due, which gives an exact
-- count of due jobs without a second index of every job. Only jobs for later are entered, and
-- an entry whose time has passed is simply ignored, so starting a job costs nothing here.
--
-- A bucket is a hash of the counts in ten seconds, with their total. Keys.dueHistogram lists the buckets.
local Clock = require('clock')
local Keys = require('keys')
local Queues = require('queues')
local Redis = require('redis')
local Shard = require('shard')

local DueHistogram = {}

local BUCKET = 10000
local TOTAL = 'total'

local changes = {} -- by queue, bucket and field
local passed

-- Entries count as passed up to the latest time seen, so that a clock that steps back
-- cannot make a job leave a histogram that it never entered.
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
    local offset = runAt % BUCKET
    local bucket = within(within(changes, queue.name), runAt - offset)
    bucket[offset] = (bucket[offset] or 0) + delta
    bucket[TOTAL] = (bucket[TOTAL] or 0) + delta
    queue.future = queue.future + delta
  end
end

local function commitBucket(queueName, start, deltas)
  local name = Clock.text(start) .. ':' .. queueName
  local key, fields, amounts = Keys.bucket(name), {}, {}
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
      Redis.schedule(Keys.dueHistogram, name, before and start, count > 0 and start)
    end
  end
end

function DueHistogram.commit()
  if passed then
    Shard.change().seen = passed
  end
  for queueName, buckets in pairs(changes) do
    for start, deltas in pairs(buckets) do
      commitBucket(queueName, start, deltas)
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
  for _, name in ipairs(Redis.upTo(Keys.dueHistogram, horizon(), -1)) do
    local start, queueName = parse(name)
    local count = counts[queueName] or 0
    if start + BUCKET <= passed then
      count = count + tonumber(redis.call('HGET', Keys.bucket(name), TOTAL))
    else
      local bucket = redis.call('HGETALL', Keys.bucket(name))
      for i = 1, #bucket, 2 do
        if bucket[i] ~= TOTAL and start + tonumber(bucket[i]) <= passed then
          count = count + tonumber(bucket[i + 1])
        end
      end
    end
    counts[queueName] = count
  end
  return counts
end

local BUCKETS_READ = 2000 -- more than there are queues, so that the buckets of one instant always fit

-- ahead returns the start and count of each bucket from one instant to another, and the instant to go on from
-- if there may be more. With no first instant, it starts with a negative count for the entries that have passed.
function DueHistogram.ahead(from, to)
  local names = redis.call('ZRANGE', Keys.dueHistogram, from and Clock.text(from) or '-inf', Clock.text(to),
    'BYSCORE', 'LIMIT', 0, BUCKETS_READ)
  local counts, following = {}, names[BUCKETS_READ] and parse(names[BUCKETS_READ])
  following = following and math.max(following, parse(names[1]) + BUCKET)
  for _, count in pairs(from and {} or DueHistogram.passed()) do
    counts[#counts + 1] = {Clock.now, -count}
  end
  for _, name in ipairs(names) do
    local start = parse(name)
    if start ~= following then
      counts[#counts + 1] = {start, tonumber(redis.call('HGET', Keys.bucket(name), TOTAL))}
    end
  end
  return counts, following
end

-- sweep deletes up to limit buckets that are over, and returns how many.
function DueHistogram.sweep(limit)
  local names = Redis.upTo(Keys.dueHistogram, Clock.now - BUCKET, limit)
  for _, name in ipairs(names) do
    horizon()
    local _, queueName = parse(name)
    local queue = Queues.touch(Queues.get(queueName))
    queue.future = queue.future - tonumber(redis.call('HGET', Keys.bucket(name), TOTAL))
    Redis.write('DEL', Keys.bucket(name))
    Redis.write('ZREM', Keys.dueHistogram, name)
  end
  return #names
end

return DueHistogram
