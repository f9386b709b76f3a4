-- Extends leases.
--
-- Arguments: a list of: lease, and its new length or '' for the same again.
-- Reply: for each, the milliseconds left, or -1 if it is lost.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Grants = require('grants')
local Jobs = require('jobs')
local Leases = require('leases')
local Record = require('record')

local lengths = {}
local leases = Args.list(function()
  local lease, length = Args.take(2)
  lengths[#lengths + 1] = tonumber(length) or false
  return lease
end)

local left, renewed = {}, {}
for i, job in ipairs(Leases.find(leases)) do
  left[i] = -1
  if job then
    local head, grant = job.head, Grants.get(job.head.grant)
    local length = lengths[i] or tonumber(head.length)
    local deadline = Leases.deadline(head, tonumber(head.startedAt), Clock.now, length)
    local name = head.text .. length
    renewed[name] = renewed[name] or Record.with(head, {deadline = Clock.text(deadline), length = Clock.text(length)})
    Jobs.save({job}, renewed[name])
    Grants.setDeadline(grant, math.min(grant.deadline, deadline))
    left[i] = deadline - Clock.now
  end
end
Commit.last()
return left
