-- Saves what running jobs have done so far, and extends their leases.
--
-- Arguments: a list of: lease, and then each of these or '': its new length, a sequence number, progress,
--   checkpoint, and a step's name, sleep and result (see saved.lua).
-- Reply: for each, the milliseconds left, or -1 if the lease is lost, or -2 if the step does not fit.
local Args = require('args')
local Commit = require('commit')
local Leases = require('leases')
local Record = require('record')
local Saved = require('saved')

local leases = {}
local saves = Args.list(function()
  local lease, length, sequence, progress, checkpoint, step, sleep, result = Args.take(8)
  leases[#leases + 1] = lease
  return {
    length = tonumber(length), sequence = tonumber(sequence), progress = progress, checkpoint = checkpoint,
    step = step, sleep = tonumber(sleep), result = result,
  }
end)

local left = {}
for i, job in ipairs(Leases.find(leases)) do
  local bytes = job and Saved.write(job, saves[i])
  if bytes then
    job.header = Record.with(job.header, {savedBytes = bytes})
  end
  left[i] = bytes and Leases.renew(job, saves[i].length) or job and -2 or -1
end
Commit.last()
return left
