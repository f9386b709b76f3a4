-- Ends an import. Keys.importedSerialQueues has one job from each serial queue that was imported without its
-- first job, which an export of a busy store may lack altogether. Those serial queues now move on.
--
-- Reply: 1 if there may be more.
local Commit = require('commit')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Redis = require('redis')
local SerialQueues = require('serial_queues')

local LIMIT = 200

local ids = redis.call('ZRANGE', Keys.importedSerialQueues, 0, LIMIT - 1)
for i, job in ipairs(Jobs.load(ids)) do
  Redis.write('ZREM', Keys.importedSerialQueues, ids[i])
  if job then
    SerialQueues.review(job, Lanes.get(job.header.lane).tenant)
  end
end
Commit.last()
return #ids == LIMIT and 1 or 0
