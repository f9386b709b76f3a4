-- Ends what has run out: leases, tickets, waiting jobs past their expiry, finished ones past
-- the retention, reports and stored replies. It also goes on with work that is done a part at a time.
--
-- Arguments: the retention.
-- Reply: the microseconds until there is more to do, or -1; the leases that expired; the
--   tickets taken back; and the attempts that ended.
local Args = require('args')
local Attempts = require('attempts')
local Clock = require('clock')
local Commit = require('commit')
local DueHistogram = require('due_histogram')
local Erasure = require('erasure')
local Expirations = require('expirations')
local Jobs = require('jobs')
local Keys = require('keys')
local LeaseBatches = require('lease_batches')
local Leases = require('leases')
local Move = require('move')
local Redis = require('redis')
local Reindex = require('reindex')
local Retention = require('retention')
local Shard = require('shard')
local StoredReplies = require('stored_replies')
local Tenants = require('tenants')
local Tickets = require('tickets')
local Uniques = require('uniques')
local Workers = require('workers')

local LIMIT = 200 -- of each kind

-- Some of a lease batch's leases may have ended or been renewed since it was entered.
local function sweepLeases()
  local names, seen, ended = Redis.upTo(Keys.deadlines, Clock.now, LIMIT), 0, 0
  LeaseBatches.load(names)
  for _, name in ipairs(names) do
    local leaseBatch, soonest = LeaseBatches.get(name), false
    for _, job in ipairs(seen < LIMIT and Jobs.load(Shard.split(leaseBatch.ids)) or {}) do
      seen = seen + 1
      if job and job.header.leaseBatch == name and Leases.valid(job.header) then
        soonest = math.min(soonest or math.huge, tonumber(job.header.deadline))
      elseif job and job.header.leaseBatch == name then
        Attempts.expire(job)
        ended = ended + 1
      end
    end
    LeaseBatches.setDeadline(leaseBatch, soonest or leaseBatch.deadline)
  end
  Commit.step()
  return ended
end

local function sweepExpiries()
  local ids = Redis.upTo(Keys.expiries, Clock.now - 1, LIMIT)
  for _, batch in ipairs(Jobs.batches(Jobs.load(ids))) do
    Move.to(batch, 'expired', {})
  end
  Commit.step()
end

local takenBack, repeated, erasing = 0, 0, nil

local EXPIRE = {
  [Expirations.TICKET] = function(dispatchId) takenBack = takenBack + Tickets.expire(dispatchId) end,
  [Expirations.WORKER] = Workers.expire,
  [Expirations.REPLY] = StoredReplies.drop,
  [Expirations.KEYS] = Uniques.forgetKeys,
  [Expirations.TENANT] = function(name) Tenants.touch(Tenants.get(name)) end,
  [Expirations.ERASURE] = function(name) erasing = name end,
  -- The stored reply of an HTTP lease is kept while the lease is valid.
  [Expirations.LEASES] = function(token)
    local reply, claim = StoredReplies.get(token) or '', Leases.claim(token, '', '', 0)
    for _, job in ipairs(Jobs.load(Shard.split(reply))) do
      Leases.addIfRepeat(claim, job)
      repeated = repeated + 1
    end
    if claim.count > 0 then
      return StoredReplies.put(Expirations.LEASES, token, reply)
    end
    StoredReplies.drop(token)
  end,
}

local leases = sweepLeases()
sweepExpiries()
for _, member in ipairs(Redis.upTo(Keys.expirations, Clock.now, LIMIT)) do
  if takenBack + repeated >= LIMIT or erasing then
    break
  end
  Redis.write('ZREM', Keys.expirations, member)
  EXPIRE[string.sub(member, 1, 1)](string.sub(member, 2))
end
Tickets.save()
Commit.step()
if erasing then
  Erasure.step(erasing)
  Commit.step()
end
local more = Retention.trim(Args.number())
more = DueHistogram.sweep(LIMIT) == LIMIT or more
more = Reindex.recheck() or more
Commit.last()

local expiry = Redis.firstScore(Keys.expiries)
local wait = Clock.microsUntil(
  more and Clock.now, expiry and expiry + 1, Redis.firstScore(Keys.deadlines), Redis.firstScore(Keys.expirations))
return {wait, leases, takenBack, Attempts.ended}
