-- The name of every key of a shard. All share the hash tag of KEYS[1], "<prefix>shard".
-- The names in Redis are part of the data's format, so some differ from what the scripts call them.
local prefix = string.sub(KEYS[1], 1, -6)

local function family(name)
  local start = prefix .. name .. ':'
  return function(member) return start .. member end
end

return {
  shard = KEYS[1], -- hash: format, shard count, the shard's row
  wake = prefix .. 'wake', -- channel: something is due sooner than the nodes know
  tick = prefix .. 'tick', -- channel: the same of a schedule

  -- Hashes by job id.
  jobs = prefix .. 'jobs',
  payloads = prefix .. 'payloads',
  results = prefix .. 'results',
  errors = prefix .. 'errors',
  progress = prefix .. 'progress', -- these three: see saved.lua
  checkpoints = prefix .. 'checkpoints',
  steps = prefix .. 'steps',

  -- Hashes of rows, by name.
  lanes = prefix .. 'lanes',
  tenants = prefix .. 'tenants',
  queues = prefix .. 'queues',
  workers = prefix .. 'workers',
  leaseBatches = prefix .. 'grants',
  schedules = prefix .. 'schedules',

  -- Other hashes.
  keys = prefix .. 'keys', -- tenant and idempotency key, or schedule and occasion: job id, digest
  uniques = prefix .. 'uniques', -- tenant, kind and unique key: the job that has not yet started
  tickets = prefix .. 'tickets', -- dispatch id: its jobs that are still out
  plans = prefix .. 'plans', -- schedule: what it was told
  unfinished = prefix .. 'unfinished', -- schedule: see unfinished.lua
  storedReplies = prefix .. 'receipts', -- request token: its answer

  -- Sorted sets scored by time.
  lane = family('lane'), -- waiting jobs with no ticket out, by run time
  blocked = family('parked'), -- a lane's waiting jobs that are behind others in a serial queue, by run time
  queueLanes = family('heads'), -- a queue's lanes, by their earliest run time
  deadlines = prefix .. 'deadlines', -- lease batches, by when the first of their leases may end
  expiries = prefix .. 'expiries', -- waiting jobs, by their expiry
  finished = prefix .. 'finished', -- groups of jobs to trim, by when they finished
  timers = prefix .. 'timers', -- lanes, by when one of their jobs may start
  dispatchQueue = prefix .. 'agenda', -- queues, by when they can take tickets
  occasions = prefix .. 'occasions', -- schedules, by their next occasion
  behind = prefix .. 'behind', -- schedules that are catching up, in rotation
  expirations = prefix .. 'lapses', -- whatever else ends by itself; see expirations.lua

  -- Sorted sets in the order of their members.
  ready = family('ready'), -- lanes of one queue and priority, by level and then virtual time
  throttled = prefix .. 'held', -- lanes whose due jobs their tenant's limits hold back
  leaseBatchNames = prefix .. 'grant-names',
  laneNames = prefix .. 'lane-names',
  scheduleNames = prefix .. 'schedule-names',
  tenantNames = prefix .. 'tenant-names',

  serialQueue = family('line'), -- see serial_queues.lua
  importedSerialQueues = prefix .. 'unsettled', -- see backup/finish_import.lua
  merged = family('merged'), -- see uniques.lua
  causes = prefix .. 'causes', -- see causes.lua
  dueHistogram = prefix .. 'calendar', -- see due_histogram.lua
  bucket = family('span'),
  page = family('page'), -- see pages.lua
  index = family('index'),
  counters = family('tally'), -- see counters.lua
  alertClaim = family('gate'), -- see alerts.lua
  tokens = prefix .. 'tokens', -- these two: see tokens.lua
  tokenOrder = prefix .. 'token-order',
}
