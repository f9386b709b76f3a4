-- An event's alerts have two keys in the first shard: a tally of what has happened since the last one,
-- and a gate, which says until when no node may send the next and which node was the last let through.
local Clock = require('clock')
local Keys = require('keys')
local Redis = require('redis')
local Counters = require('counters')

local Alerts = {}

-- What no node has tried to send for this long is forgotten, as all is when none has an alert URL.
Alerts.KEPT = 3600000

function Alerts.news(event)
  return Keys.tally('news:' .. event)
end

-- gate returns the token of the last claim, and whether the gate is still shut.
function Alerts.gate(event)
  local gate = redis.call('HMGET', Keys.gate(event), 'token', 'until')
  return gate[1], tonumber(gate[2] or 0) > Clock.now
end

function Alerts.shut(event, token, length)
  Redis.write('HSET', Keys.gate(event), 'token', token)
  Redis.write('HSET', Keys.gate(event), 'until', Clock.text(Clock.now + length))
  Counters.keep(Keys.gate(event), Clock.now + Alerts.KEPT)
end

return Alerts
