-- Keeps a script's reply for a while, so that a repeat of the call gets the same one. Two hashes take turns,
-- a period each, so that replies are dropped all at once and need no expiry of their own.
local Clock = require('clock')
local Expirations = require('expirations')
local Redis = require('redis')
local Shard = require('shard')

local StoredReplies = {}

local PERIOD = 10000 -- twice as long as a node goes on repeating a call
local EVEN = Redis.prefix .. Layout.KeyReplies .. 'even'
local ODD = Redis.prefix .. Layout.KeyReplies .. 'odd'

function StoredReplies.get(token)
  return Redis.many('HMGET', EVEN, {token})[1] or Redis.many('HMGET', ODD, {token})[1]
end

function StoredReplies.put(token, reply)
  local last = Shard.row().replyPeriod
  local period = math.max(last, math.floor(Clock.now / PERIOD))
  local key = period % 2 == 0 and EVEN or ODD
  if period > last then
    Shard.change().replyPeriod = period
    Redis.write('UNLINK', key)
    Expirations.set(Expirations.REPLIES, '', (period + 2) * PERIOD)
  end
  Redis.write('HSET', key, token, reply)
end

-- expire drops them all, once a whole period has passed with no new one.
function StoredReplies.expire()
  Redis.write('UNLINK', EVEN)
  Redis.write('UNLINK', ODD)
  Shard.change().replyPeriod = 0
end

return StoredReplies
