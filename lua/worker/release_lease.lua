-- Gives a leased job back, with its attempt refunded.
--
-- Arguments: a token, and the lease.
-- Reply: 'ok' or 'lost', and the attempts that ended.
local Args = require('args')
local Attempts = require('attempts')
local Commit = require('commit')
local Expirations = require('expirations')
local Leases = require('leases')
local StoredReplies = require('stored_replies')

local token, lease = Args.take(2)
if StoredReplies.get(token) then
  return {'ok'}
end
local job = Leases.find({lease})[1]
if not job then
  return {'lost'}
end
Attempts.release(job)
StoredReplies.put(Expirations.REPLY, token, '')
Commit.last()
return {'ok', Attempts.ended}
