-- Counts each schedule's jobs that are waiting or running, which is what overlap goes by.
-- The count belongs to the jobs, so it outlives a schedule that is deleted and put again.
local Clock = require('clock')
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local Redis = require('redis')
local SerialQueues = require('serial_queues')

local Unfinished = {}

local names, deltas = {}, {}

-- count adds delta for each job of a batch that a schedule made.
function Unfinished.count(batch, tenant, delta)
  for i = 1, #batch do
    local name = tenant.name .. Lanes.SEPARATOR .. Record.schedule(batch[i])
    names[#names + 1] = not deltas[name] and name or nil
    deltas[name] = (deltas[name] or 0) + delta
  end
end

-- read returns the counts of some schedules, as of the last commit, with false for none.
function Unfinished.read(schedules)
  return Redis.many('HMGET', Keys.unfinished, schedules)
end

function Unfinished.commit()
  for i, before in ipairs(Unfinished.read(names)) do
    local count = (tonumber(before) or 0) + deltas[names[i]]
    if count > 0 then
      Redis.write('HSET', Keys.unfinished, names[i], count == 1 and '1' or Clock.text(count))
      if before and count < tonumber(before) then
        SerialQueues.recheck(names[i])
      end
    else
      Redis.write('HDEL', Keys.unfinished, names[i])
    end
  end
  names = {}
  deltas = {}
end

return Unfinished
