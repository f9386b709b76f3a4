-- Lets one node send an event's alert, unless another is doing so or one was sent recently.
--
-- Arguments: the event, a token, the milliseconds that the node may take, and 1 if the event must have a delta.
-- Reply: nothing if the node may not; or now, and delta (see Counters.read).
local Alerts = require('alerts')
local Args = require('args')
local Clock = require('clock')
local Counters = require('counters')
local Redis = require('redis')

local event, token, length, needsDelta = Args.take(4)
local holder, inForce = Alerts.lastClaim(event)
if inForce and holder ~= token then
  return {}
end

local key = Alerts.deltaKey(event)
local delta = Counters.read(key, Counters.expiry(key))
if #delta == 0 and needsDelta == '1' then
  return {}
end

if #delta > 0 then
  Counters.setExpiry(key, Clock.now + Alerts.KEPT)
end
Alerts.claim(event, token, tonumber(length))
Counters.commit()
return Redis.named({now = Clock.now, delta = delta})
