-- Erases the next part of a tenant. The first call with a token begins the erasure, and the others go on with it.
--
-- Arguments: a token, and the tenant.
-- Reply: 1 if it is all gone, or else 0.
local Args = require('args')
local Commit = require('commit')
local Erasure = require('erasure')
local StoredReplies = require('stored_replies')

local token, name = Args.take(2)
if not StoredReplies.get(token) then
  Erasure.begin(name)
  StoredReplies.put(token, '')
end
local done = Erasure.step(name)
Commit.last()
return done and 1 or 0
