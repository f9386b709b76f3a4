-- Changes a waiting or dead job, which invalidates any ticket that is out for it.
--
-- Arguments: job id, then each of these or '': run time, queue, priority, payload, max attempts.
-- Reply: {'ok', the job (see view.lua)}, {'missing'}, {'queues'} if there are too many, or {its state}.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Move = require('move')
local Queues = require('queues')
local Record = require('record')
local Redis = require('redis')
local view = require('view')

local id, when, queue, priority, payload, maxAttempts = Args.take(6)
local job = Jobs.get(id)
if not job then
  return {'missing'}
elseif job.header.state ~= 'waiting' and job.header.state ~= 'dead' then
  return {job.header.state}
end

local from = Lanes.get(job.header.lane)
local to = Lanes.get(Lanes.name(
  from.tenant.name, queue ~= '' and queue or from.queue.name, priority ~= '' and priority or from.priority.letter))
if not Queues.admit(to.queue) then
  return {'queues'}
end
local changes = {lane = to.name}
if payload ~= '' then
  changes.kilobytes = Record.kilobytes(job, payload)
  Redis.write('HSET', Keys.payloads, id, payload)
end
if maxAttempts ~= '' then
  local details = Record.details(job)
  details.maxAttempts = maxAttempts
  Record.setDetails(job, details)
end
Move.to({job}, job.header.state, changes, when ~= '' and Clock.read(when))
Commit.last()
return {'ok', view(job)}
