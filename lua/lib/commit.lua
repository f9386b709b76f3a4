-- Writes every change to a job. Redis has no rollback, so a script makes its checks first and then commits.
local Causes = require('causes')
local Clock = require('clock')
local DueHistogram = require('due_histogram')
local Keys = require('keys')
local Lanes = require('lanes')
local LeaseBatches = require('lease_batches')
local Move = require('move')
local Pages = require('pages')
local Queues = require('queues')
local Redis = require('redis')
local Reindex = require('reindex')
local SerialQueues = require('serial_queues')
local Shard = require('shard')
local Tenants = require('tenants')
local Unfinished = require('unfinished')
local Workers = require('workers')

local Commit = {}

-- step sends the jobs' writes, in a script that goes on to pick from their lanes. Commit.last must follow.
function Commit.step()
  Move.commit()
  Pages.commit()
  Causes.commit()
  Unfinished.commit()
  DueHistogram.commit()
  Redis.flush() -- the serial queues and the lanes are read as they then are
  local first = SerialQueues.advance()
  if first then
    Move.unblock(first)
    DueHistogram.commit()
    Redis.flush()
  end
  Reindex.commit()
  Redis.flush()
end

-- last commits, and wakes the nodes if there is work sooner than they know. The message is
-- the microseconds until then, or -1, and the queues in which a job may now start.
function Commit.last()
  Commit.step()
  local soonest, opened = Queues.plan()
  LeaseBatches.commit()
  Lanes.commit()
  Tenants.commit()
  Queues.commit()
  Workers.commit()
  Shard.save()
  Redis.flush()
  local wait = Clock.microsUntil(soonest, Reindex.soonest)
  if wait >= 0 or #opened > 0 then
    table.insert(opened, 1, Clock.text(wait))
    redis.call('PUBLISH', Keys.wake, table.concat(opened, ' '))
  end
end

return Commit
