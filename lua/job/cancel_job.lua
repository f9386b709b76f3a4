-- Cancels a waiting or dead job, or by force a running one.
--
-- Arguments: job id, and 1 to force.
-- Reply: the job's state afterwards, or 'missing'.
local Args = require('args')
local Commit = require('commit')
local Jobs = require('jobs')
local Move = require('move')

local id, force = Args.take(2)
local job = Jobs.get(id)
if not job then
  return 'missing'
end
local state = job.header.state
if state == 'waiting' or state == 'dead' or state == 'running' and force == '1' then
  Move.cancel({job})
end
Commit.last()
return job.header.state
