-- Stores schedules, each only if it is still as its caller read it.
--
-- Arguments: a token, and a list of: name, the version read or '', plan, owner, queue, 1 if paused,
--   when it was created, and its next occasion or ''.
-- Reply: a character for each: '.' stored, 's' stale, 'q' too many queues.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Expirations = require('expirations')
local Keys = require('keys')
local Queues = require('queues')
local Redis = require('redis')
local Schedules = require('schedules')
local StoredReplies = require('stored_replies')

local token = Args.text()
local storedReply = StoredReplies.get(token)
if storedReply then
  return storedReply
end

local names = {}
local soonest = math.huge -- of the next occasions stored

local function readPut()
  local name, version, plan, owner, queue, paused, createdAt, occasion = Args.take(8)
  table.insert(names, name)
  return {
    name = name, version = version, plan = plan, owner = owner, queue = queue, paused = tonumber(paused),
    createdAt = tonumber(createdAt), next = tonumber(occasion),
  }
end

local function apply(put)
  local schedule = Schedules.get(put.name)
  if schedule.version ~= put.version then
    return 's'
  end
  if not Queues.admit(Queues.get(put.queue)) then
    return 'q'
  end
  -- A full Redis refuses only new schedules, since a pause must always work.
  if not Schedules.exists(schedule) then
    Redis.refuseWhenFull = true
  end
  Schedules.change(schedule, put.next)
  schedule.paused = put.paused
  schedule.createdAt = put.createdAt
  schedule.owner = put.owner
  schedule.size = #put.plan
  Redis.write('HSET', Keys.plans, schedule.name, put.plan)
  if put.next then
    soonest = math.min(soonest, put.next)
  end
  return '.'
end

local puts = Args.list(readPut)
Schedules.load(names)
local answers = {}
for i, put in ipairs(puts) do
  answers[i] = apply(put)
end

local reply = table.concat(answers)
StoredReplies.put(Expirations.REPLY, token, reply)
Schedules.commit()
Commit.last()
if soonest < math.huge then
  redis.call('PUBLISH', Keys.tick, Clock.text(Clock.microsUntil(soonest)))
end
return reply
