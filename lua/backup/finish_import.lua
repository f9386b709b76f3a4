-- Ends an import. IMPORTED has one job from each serial queue that was imported without its
-- first job, which an export of a busy store may lack altogether. Those serial queues now move on.
--
-- Reply: 1 if there may be more.
local Commit = require('commit')
local Jobs = require('jobs')
local Redis = require('redis')
local SerialQueues = require('serial_queues')

local IMPORTED = Redis.prefix .. Layout.KeyImportedSerialQueues
local LIMIT = 200

local ids = redis.call('ZRANGE', IMPORTED, 0, LIMIT - 1)
for i, job in ipairs(Jobs.load(ids)) do
  Redis.write('ZREM', IMPORTED, ids[i])
  if job then
    SerialQueues.review(job)
  end
end
Commit.last()
return #ids == LIMIT and 1 or 0
