-- Each kind of event has two keys in the first shard. Its delta counts what has happened since the
-- last alert was delivered. Its claim says which node may send an alert, and until when no other may.
local Clock = require('clock')
local Counters = require('counters')
local Redis = require('redis')

local Alerts = {}

local CLAIM = Redis.prefix .. Layout.KeyAlertClaim

-- Both keys expire after this many milliseconds with no claim, as they do when no node has an alert URL.
Alerts.KEPT = 3600000

function Alerts.deltaKey(event)
  return Counters.key('news:' .. event)
end

-- lastClaim returns the token of the last claim, and whether it still keeps other nodes out.
function Alerts.lastClaim(event)
  local claim = redis.call('HMGET', CLAIM .. event, 'token', 'until')
  local token = claim[1]
  local endsAt = tonumber(claim[2] or 0)
  return token, endsAt > Clock.now
end

-- claim keeps out, for some milliseconds, every node that lacks the token.
function Alerts.claim(event, token, length)
  local key = CLAIM .. event
  Redis.write('HSET', key, 'token', token)
  Redis.write('HSET', key, 'until', Clock.text(Clock.now + length))
  Counters.setExpiry(key, Clock.now + Alerts.KEPT)
end

return Alerts
