-- Ends an import. Keys.unsettled has a job of each line whose first job had not come when its others did,
-- and in an export of a busy store it may never come. Those lines now move on.
--
-- Reply: 1 if there may be more.
local Commit = require('commit')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local SerialQueues = require('serial_queues')
local Redis = require('redis')

local LIMIT = 200

local ids = redis.call('ZRANGE', Keys.unsettled, 0, LIMIT - 1)
for i, job in ipairs(Jobs.load(ids)) do
  Redis.write('ZREM', Keys.unsettled, ids[i])
  if job then
    SerialQueues.review(job, Lanes.get(job.head.lane).tenant)
  end
end
Commit.last()
return #ids == LIMIT and 1 or 0
