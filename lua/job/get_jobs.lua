-- Reads the first of some jobs that fit in a reply, at least one.
--
-- Arguments: job ids, joined.
-- Reply: for each, the job (see view.lua), which is empty if it is missing.
local Args = require('args')
local Jobs = require('jobs')
local Shard = require('shard')
local View = require('view')

local bytes, reply = 1048576, {}
for i, job in ipairs(Jobs.load(Shard.split(Args.text()))) do
  reply[i] = job and View.of(job) or {}
  bytes = bytes - (job and View.bytes(job) or 0)
  if bytes <= 0 then
    break
  end
end
return reply
