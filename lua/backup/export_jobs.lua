-- Reads jobs with all that is kept beside them.
--
-- Arguments: the ids, joined, and about how many bytes to read.
-- Reply: for each of the first ids, at least one: an empty list if it is gone, or else the job (see view.lua);
--   what its key or its occasion's key holds; its place in its serial queue; and how many keys were merged into it.
local Args = require('args')
local Jobs = require('jobs')
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local SerialQueues = require('serial_queues')
local Shard = require('shard')
local view = require('view')

local ids, bytes = Shard.split(Args.text()), Args.number()

local function describe(job)
  local details, tenant = Record.details(job), Lanes.get(job.header.lane).tenant
  local key = details.key ~= '' and details.key
    or details.schedule ~= '' and '@' .. details.schedule .. Lanes.SEPARATOR .. details.firstRun
  local parts = view(job)
  bytes = bytes - #parts[1] - #parts[2] - #parts[3] - #parts[4] - (tonumber(job.header.savedBytes) or 0)
  return {
    parts,
    key and redis.call('HGET', Keys.keys, tenant.name .. Lanes.SEPARATOR .. key) or '',
    details.serial ~= '' and tonumber(redis.call('ZSCORE', (SerialQueues.of(job, tenant)), job.id) or 0) or 0,
    details.unique ~= '' and redis.call('LLEN', Keys.merged(job.id)) or 0,
  }
end

local reply = {}
for i, job in ipairs(Jobs.load(ids)) do
  reply[i] = job and describe(job) or {}
  if bytes <= 0 then
    break
  end
end
return reply
