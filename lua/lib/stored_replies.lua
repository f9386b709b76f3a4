-- Keeps a script's reply for a while, so that a repeat of the call gets the same one.
local Clock = require('clock')
local Expirations = require('expirations')
local Keys = require('keys')
local Redis = require('redis')

local StoredReplies = {}

local KEPT = 10000 -- twice as long as a node goes on repeating a call

function StoredReplies.get(token)
  return redis.call('HGET', Keys.storedReplies, token)
end

-- put stores an answer. kind says what the sweeper does when it expires, after kept milliseconds if given.
function StoredReplies.put(kind, token, answer, kept)
  Redis.write('HSET', Keys.storedReplies, token, answer)
  Expirations.set(kind, token, Clock.now + (kept or KEPT))
end

function StoredReplies.drop(token)
  Redis.write('HDEL', Keys.storedReplies, token)
end

return StoredReplies
