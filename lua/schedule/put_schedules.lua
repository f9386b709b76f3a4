-- Stores schedules, each only if it is still as its caller read it.
--
-- Arguments: a token, and a list of: name, the version read or '', plan, owner, queue, 1 if paused,
--   when it was created, and its next occasion or ''.
-- Reply: a character for each: '.' stored, 's' stale, 'q' too many queues.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Keys = require('keys')
local Expirations = require('expirations')
local Queues = require('queues')
local StoredReplies = require('stored_replies')
local Redis = require('redis')
local Schedules = require('schedules')

local token = Args.text()
local receipt = StoredReplies.get(token)
if receipt then
  return receipt
end

local names = {}
local puts = Args.list(function()
  local name, version, plan, owner, queue, paused, createdAt, occasion = Args.take(8)
  names[#names + 1] = name
  return {
    version = version, plan = plan, owner = owner, queue = queue, paused = tonumber(paused),
    createdAt = tonumber(createdAt), next = tonumber(occasion),
  }
end)
Schedules.load(names)

local answers, soonest = {}, math.huge
for i, put in ipairs(puts) do
  local schedule = Schedules.get(names[i])
  if schedule.version ~= put.version then
    answers[i] = 's'
  elseif not Queues.admit(Queues.get(put.queue)) then
    answers[i] = 'q'
  else
    answers[i] = '.'
    Redis.refuseWhenFull = Redis.refuseWhenFull or put.version == '' -- a pause must always work
    Schedules.change(schedule, put.next)
    schedule.paused = put.paused
    schedule.createdAt = put.createdAt
    schedule.owner = put.owner
    schedule.size = #put.plan
    Redis.write('HSET', Keys.plans, schedule.name, put.plan)
    soonest = math.min(soonest, put.next or soonest)
  end
end
receipt = table.concat(answers)
StoredReplies.put(Expirations.RECEIPT, token, receipt)
Schedules.commit()
Commit.last()
if soonest < math.huge then
  redis.call('PUBLISH', Keys.tick, Clock.text(Clock.microsUntil(soonest)))
end
return receipt
