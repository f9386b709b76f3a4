-- Says what keeps a waiting job from starting, of all that one shard knows.
--
-- Arguments: job id.
-- Reply: {'missing'}, {its state} if it is not waiting, or {'waiting', the time, its lane, a list of reasons,
--   and how many jobs are before it in the lane}. A reason is a job.ReasonCode and a figure that goes with it.
local Args = require('args')
local Clock = require('clock')
local Jobs = require('jobs')
local Lanes = require('lanes')
local Record = require('record')
local SerialQueues = require('serial_queues')
local Tenants = require('tenants')

local job = Jobs.get(Args.text())
if not job or job.header.state ~= 'waiting' then
  return {job and job.header.state or 'missing'}
end
local lane, reasons = Lanes.get(job.header.lane), {}
local tenant, queue, limits = lane.tenant, lane.queue, Tenants.limits(lane.tenant)

local function give(holds, code, figure)
  reasons[#reasons + 1] = holds and {code, figure or ''} or nil
end

-- A rate lets a job out every so often, so it counts if it had no room at some time in the last second.
local function spent(limit, row)
  return limit and row.tat - limit.slack > Clock.fine - 1000
end

local due, blocked = tonumber(Record.runAt(job)) <= Clock.now, Record.has(job.header.flags, Record.BLOCKED)
give(not due, 'not_due', Record.runAt(job))
give(blocked, 'in_line', blocked and SerialQueues.ahead(job, tenant))
give(limits.paused, 'tenant_paused')
give(queue.paused == 1, 'queue_paused')
if due and not blocked then
  give(limits.maxRunning and tenant.running >= limits.maxRunning, 'tenant_cap', limits.maxRunning)
  local rate = tenant.rate ~= '' and tenant.rate or Tenants.get(Tenants.DEFAULTS).rate
  give(spent(limits.rate, tenant), 'tenant_rate', rate)
  give(spent(queue.limit, queue), 'queue_rate', queue.rate)
end
return {'waiting', Clock.now, lane.name, reasons, redis.call('ZRANK', lane.key, job.id) or 0}
