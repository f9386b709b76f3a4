-- Gives a leased job back, with its attempt refunded.
--
-- Arguments: a token, and the lease.
-- Reply: lost, if the lease is not valid; and the attempts that ended.
local Args = require('args')
local Attempts = require('attempts')
local Commit = require('commit')
local Failures = require('failures')
local Leases = require('leases')
local Redis = require('redis')
local StoredReplies = require('stored_replies')

local token, lease = Args.take(2)
if StoredReplies.get(token) then
  return {}
end
local job = Leases.find({lease})[1]
if not job then
  require('stops').finish(lease)
  Commit.last()
  return Redis.named({lost = true})
end
Failures.release(job)
StoredReplies.put(token, '')
Commit.last()
return Redis.named({ended = Attempts.ended()})
