-- Stored replies that each have an expiry of their own.
local Clock = require('clock')
local Expirations = require('expirations')
local Redis = require('redis')

local KEY = Redis.prefix .. Layout.KeyLongReplies

local LongReplies = {}

function LongReplies.get(token)
  return Redis.many('HMGET', KEY, {token})[1]
end

-- put stores a reply. kind says what the sweeper does with it after `kept` milliseconds, by default ten seconds.
function LongReplies.put(kind, token, reply, kept)
  Redis.write('HSET', KEY, token, reply)
  Expirations.set(kind, token, Clock.now + (kept or 10000))
end

function LongReplies.drop(token)
  Redis.write('HDEL', KEY, token)
end

return LongReplies
