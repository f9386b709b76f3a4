-- A receipt keeps a script's answer for a while, so that a repeat gets the same one.
local Clock = require('clock')
local Keys = require('keys')
local Expirations = require('expirations')
local Redis = require('redis')

local StoredReplies = {}

local KEPT = 10000 -- twice as long as a node goes on repeating a call

function StoredReplies.get(token)
  return redis.call('HGET', Keys.receipts, token)
end

-- put stores an answer. kind is the kind of lapse that will look at it, after kept milliseconds if given.
function StoredReplies.put(kind, token, answer, kept)
  Redis.write('HSET', Keys.receipts, token, answer)
  Expirations.set(kind, token, Clock.now + (kept or KEPT))
end

function StoredReplies.drop(token)
  Redis.write('HDEL', Keys.receipts, token)
end

return StoredReplies
