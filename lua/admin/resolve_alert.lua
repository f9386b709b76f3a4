-- Ends a claim on an alert, unless another node has claimed it since.
--
-- Arguments: the event; the claim's token; the milliseconds until the next alert may be sent; and the
--   delta that was delivered, as negative counts (see counters.lua).
local Alerts = require('alerts')
local Args = require('args')
local Counters = require('counters')

local NOBODY = '' -- a token that no node has

local event, token, quiet = Args.take(3)
local holder = Alerts.lastClaim(event)
if holder ~= token then
  return 'ok'
end

local key = Alerts.deltaKey(event)
local expiresAt = Counters.expiry(key)
if expiresAt then
  Counters.add(key, expiresAt)
end
Alerts.claim(event, NOBODY, tonumber(quiet))
Counters.commit()
return 'ok'
