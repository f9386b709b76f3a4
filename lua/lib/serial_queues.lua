-- A serial queue is the unfinished jobs of one tenant and serial name, or of a schedule whose jobs wait for
-- each other: a sorted set of ids, in the order they joined. A job joins blocked, and only the first
-- is let into its lane. Its score is then 0, so that nothing can get in front of it.
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local Redis = require('redis')

local SerialQueues = {}

local OF_SCHEDULE = '@' -- in place of a serial name, which is quoted

local touched, schedules = {}, {} -- keys of serial queues; and by key, its schedule or false

local function touch(key, schedule)
  touched[#touched + 1] = schedules[key] == nil and key or nil
  schedules[key] = schedule
  return key
end

local function ofSchedule(name)
  return Keys.serialQueue(OF_SCHEDULE .. Lanes.SEPARATOR .. name)
end

-- of returns the key of a job's serial queue, and the name of the schedule that it belongs to, or false.
function SerialQueues.of(job, tenant)
  local details = Record.details(job)
  if details.serial == OF_SCHEDULE then
    local schedule = tenant.name .. Lanes.SEPARATOR .. details.schedule
    return ofSchedule(schedule), schedule
  end
  return Keys.serialQueue(tenant.name .. Lanes.SEPARATOR .. details.serial), false
end

-- join puts a job at a place, which is a number as Shard.allocate encodes it.
function SerialQueues.join(job, tenant, place)
  Redis.write('ZADD', touch(SerialQueues.of(job, tenant)), tonumber(place, 16), job.id)
end

function SerialQueues.leave(job, tenant)
  Redis.write('ZREM', touch(SerialQueues.of(job, tenant)), job.id)
end

-- recheck has a schedule's serial queue looked at, since one of the schedule's jobs has finished.
function SerialQueues.recheck(schedule)
  touch(ofSchedule(schedule), schedule)
end

-- stopWaiting lets the first of a schedule's serial queue go, whatever other jobs the schedule has.
function SerialQueues.stopWaiting(schedule)
  touch(ofSchedule(schedule), false)
end

-- review has a job's serial queue looked at.
function SerialQueues.review(job, tenant)
  touch(SerialQueues.of(job, tenant))
end

-- Jobs that a schedule made before it was told to wait are in no serial queue, and are waited for all the same.
local function waitsForOthers(key, schedule)
  return schedule and (tonumber(redis.call('HGET', Keys.unfinished, schedule)) or 0) > redis.call('ZCARD', key)
end

-- advance returns the ids of the blocked jobs that are now first, or nil. What went before must be flushed.
function SerialQueues.advance()
  if #touched == 0 then
    return nil
  end
  local ids = {}
  for _, key in ipairs(touched) do
    local first = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')
    if first[1] and tonumber(first[2]) > 0 and not waitsForOthers(key, schedules[key]) then
      ids[#ids + 1] = first[1]
      Redis.write('ZADD', key, 0, first[1])
    end
  end
  touched = {}
  schedules = {}
  return ids
end

-- ahead returns the id of the job just before one in its serial queue, or ''.
function SerialQueues.ahead(job, tenant)
  local key = SerialQueues.of(job, tenant)
  local rank = redis.call('ZRANK', key, job.id)
  return rank and rank > 0 and redis.call('ZRANGE', key, rank - 1, rank - 1)[1] or ''
end

return SerialQueues
