-- Extends leases.
--
-- Arguments: a list of: lease, and its new length or '' for the same again.
-- Reply: for each, the milliseconds left, or -1 if it is lost.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Jobs = require('jobs')
local Keys = require('keys')
local Leases = require('leases')
local Redis = require('redis')

local lengths = {}
local leases = Args.list(function()
  local lease, length = Args.take(2)
  lengths[#lengths + 1] = tonumber(length) or false
  return lease
end)

local left = {}
for i, found in ipairs(Leases.find(leases)) do
  left[i] = -1
  if found then
    local job, length = found.job, lengths[i] or found.length
    local deadline = Leases.deadline(job, tonumber(job.startedAt), Clock.now, length)
    Jobs.change(job).deadline = Clock.text(deadline)
    Redis.write('ZADD', Keys.deadlines, job.deadline, job.id)
    if length ~= found.length then
      Leases.enter(job, Clock.text(length))
    end
    left[i] = deadline - Clock.now
  end
end
Commit.last()
return left
