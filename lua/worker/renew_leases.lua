-- Extends leases.
--
-- Arguments: a list of: lease, and its new length or '' for the same again.
-- Reply: for each, the milliseconds left, or a Renewal constant of the layout.
local Args = require('args')
local Commit = require('commit')
local Leases = require('leases')

local lengths = {}
local leases = Args.list(function()
  local lease, length = Args.take(2)
  lengths[#lengths + 1] = tonumber(length) or false
  return lease
end)

local left = {}
for i, job in ipairs(Leases.find(leases)) do
  left[i] = job and Leases.renew(job, lengths[i], 0) or Leases.whyLost(leases[i])
end
Commit.last()
return left
