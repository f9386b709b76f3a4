-- Gives a leased job back, with its attempt refunded.
--
-- Arguments: a token, and the lease.
-- Reply: 'ok' or 'lost', and the attempts that ended.
local Args = require('args')
local Attempts = require('attempts')
local Commit = require('commit')
local Lapses = require('lapses')
local Leases = require('leases')
local Receipts = require('receipts')

local token, lease = Args.take(2)
if Receipts.get(token) then
  return {'ok'}
end
local job = Leases.find({lease})[1]
if not job then
  return {'lost'}
end
Attempts.release(job)
Receipts.put(Lapses.RECEIPT, token, '')
Commit.last()
return {'ok', Attempts.ended}
