-- Adds what a node has counted to the history, and to the deltas that alerts report.
--
-- Arguments: a token; a list of rings, each a name, a step, a length and counts (see counters.lua);
--   and a list of events, each a name and counts.
local Alerts = require('alerts')
local Args = require('args')
local Clock = require('clock')
local Counters = require('counters')
local StoredReplies = require('stored_replies')

local token = Args.text()
if StoredReplies.get(token) then
  return 'ok'
end

local ringCount = Args.number()
for _ = 1, ringCount do
  local ring, step, length = Args.take(3)
  local key, expiresAt = Counters.ringSlot(ring, tonumber(step), tonumber(length), 0)
  Counters.add(key, expiresAt)
end

local eventCount = Args.number()
for _ = 1, eventCount do
  local key = Alerts.deltaKey(Args.text())
  local expiresAt = Counters.expiry(key) or Clock.now + Alerts.KEPT
  Counters.add(key, expiresAt)
end

StoredReplies.put(token, '')
Counters.commit()
return 'ok'
