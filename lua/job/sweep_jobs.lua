-- Ends what has run out: leases, tickets, waiting jobs past their expiry, finished ones past
-- the retention, reports and receipts. It also goes on with work that is done a part at a time.
--
-- Arguments: the retention.
-- Reply: the microseconds until there is more to do, or -1; the leases that expired; the
--   tickets taken back; and the attempts that ended.
local Args = require('args')
local Attempts = require('attempts')
local DueHistogram = require('due_histogram')
local Clock = require('clock')
local Commit = require('commit')
local Erasure = require('erasure')
local LeaseBatches = require('lease_batches')
local Jobs = require('jobs')
local Keys = require('keys')
local Expirations = require('expirations')
local Leases = require('leases')
local Move = require('move')
local Reindex = require('reindex')
local StoredReplies = require('stored_replies')
local Redis = require('redis')
local Retention = require('retention')
local Shard = require('shard')
local Tenants = require('tenants')
local Tickets = require('tickets')
local Uniques = require('uniques')
local Workers = require('workers')

local LIMIT = 200 -- of each kind

-- Some of a grant's leases may have ended or been renewed since it was entered.
local function sweepLeases()
  local names, seen, ended = Redis.upTo(Keys.deadlines, Clock.now, LIMIT), 0, 0
  LeaseBatches.load(names)
  for _, name in ipairs(names) do
    local grant, soonest = LeaseBatches.get(name), false
    for _, job in ipairs(seen < LIMIT and Jobs.load(Shard.split(grant.ids)) or {}) do
      seen = seen + 1
      if job and job.head.grant == name and Leases.valid(job.head) then
        soonest = math.min(soonest or math.huge, tonumber(job.head.deadline))
      elseif job and job.head.grant == name then
        Attempts.expire(job)
        ended = ended + 1
      end
    end
    LeaseBatches.setDeadline(grant, soonest or grant.deadline)
  end
  Commit.step()
  return ended
end

local function sweepExpiries()
  local ids = Redis.upTo(Keys.expiries, Clock.now - 1, LIMIT)
  for _, run in ipairs(Jobs.runs(Jobs.load(ids))) do
    Move.to(run, 'expired', {})
  end
  Commit.step()
end

local takenBack, recalled, erasing = 0, 0, nil

local LAPSE = {
  [Expirations.TICKET] = function(generation) takenBack = takenBack + Tickets.lapse(generation) end,
  [Expirations.WORKER] = Workers.lapse,
  [Expirations.RECEIPT] = StoredReplies.drop,
  [Expirations.KEYS] = Uniques.forgetKeys,
  [Expirations.TENANT] = function(name) Tenants.touch(Tenants.get(name)) end,
  [Expirations.ERASURE] = function(name) erasing = name end,
  -- The receipt of an HTTP lease is kept while the lease is valid.
  [Expirations.LEASES] = function(token)
    local receipt, claim = StoredReplies.get(token) or '', Leases.claim(token, '', '', 0)
    for _, job in ipairs(Jobs.load(Shard.split(receipt))) do
      Leases.recall(claim, job)
      recalled = recalled + 1
    end
    if claim.count > 0 then
      return StoredReplies.put(Expirations.LEASES, token, receipt)
    end
    StoredReplies.drop(token)
  end,
}

local leases = sweepLeases()
sweepExpiries()
for _, member in ipairs(Redis.upTo(Keys.lapses, Clock.now, LIMIT)) do
  if takenBack + recalled >= LIMIT or erasing then
    break
  end
  Redis.write('ZREM', Keys.lapses, member)
  LAPSE[string.sub(member, 1, 1)](string.sub(member, 2))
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
  more and Clock.now, expiry and expiry + 1, Redis.firstScore(Keys.deadlines), Redis.firstScore(Keys.lapses))
return {wait, leases, takenBack, Attempts.ended}
