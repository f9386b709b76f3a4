-- Ends what has run out: leases, tickets, waiting jobs past their expiry, reports and receipts.
--
-- Reply: the microseconds until there is more to do, or -1; the leases that expired; the tickets
--   taken back; and the jobs that expired.
local Attempts = require('attempts')
local Calendar = require('calendar')
local Clock = require('clock')
local Commit = require('commit')
local Jobs = require('jobs')
local Keys = require('keys')
local Lapses = require('lapses')
local Leases = require('leases')
local Move = require('move')
local Receipts = require('receipts')
local Redis = require('redis')
local Shard = require('shard')
local Tenants = require('tenants')
local Tickets = require('tickets')
local Workers = require('workers')

local LIMIT = 200 -- of each kind

local function sweepJobs(key, upTo, action)
  local ids = Redis.upTo(key, upTo, LIMIT)
  Jobs.load(ids)
  for _, id in ipairs(ids) do
    action(Jobs.get(id))
  end
  Commit.step()
  return #ids
end

local takenBack = 0

local LAPSE = {
  [Lapses.TICKET] = function(generation) takenBack = takenBack + Tickets.lapse(generation) end,
  [Lapses.WORKER] = Workers.lapse,
  [Lapses.RECEIPT] = Receipts.drop,
  [Lapses.TENANT] = function(name) Tenants.touch(Tenants.get(name)) end,
  -- The receipt of an HTTP lease is kept while the lease is valid.
  [Lapses.LEASES] = function(token)
    local receipt, claim = Receipts.get(token) or '', Leases.claim(token, '', '', 0)
    for _, id in ipairs(Shard.split(receipt)) do
      if Leases.recall(claim, Jobs.get(id)) then
        return Receipts.put(Lapses.LEASES, token, receipt)
      end
    end
    Receipts.drop(token)
  end,
}

local leases = sweepJobs(Keys.deadlines, Clock.now, Attempts.expire)
local expired = sweepJobs(Keys.expiries, Clock.now - 1, function(job) Move.to(job, 'expired') end)
for _, member in ipairs(Redis.upTo(Keys.lapses, Clock.now, LIMIT)) do
  if takenBack >= LIMIT then
    break
  end
  Redis.write('ZREM', Keys.lapses, member)
  LAPSE[string.sub(member, 1, 1)](string.sub(member, 2))
end
Tickets.save()
local more = Calendar.sweep(LIMIT) == LIMIT
Commit.last()

local soonest = math.min(
  more and Clock.now or math.huge,
  Redis.firstScore(Keys.deadlines) or math.huge,
  (Redis.firstScore(Keys.expiries) or math.huge) + 1,
  Redis.firstScore(Keys.lapses) or math.huge)
return {soonest < math.huge and Clock.microsUntil(soonest) or -1, leases, takenBack, expired}
