-- Reads the first of some jobs that fit in a reply, at least one.
--
-- Arguments: job ids, joined.
-- Reply: for each, the job (see view.lua), or '' if it is missing.
local Args = require('args')
local Jobs = require('jobs')
local Shard = require('shard')
local view = require('view')

local bytes, reply = 1048576, {}
for i, job in ipairs(Jobs.load(Shard.split(Args.text()))) do
  reply[i] = job and view(job) or ''
  if job then
    bytes = bytes - #reply[i][2] - #reply[i][3] - #reply[i][4] - (tonumber(job.header.savedBytes) or 0)
  end
  if bytes <= 0 then
    break
  end
end
return reply
