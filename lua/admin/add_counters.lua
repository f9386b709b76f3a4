-- Adds what a node has counted to the history, and to the news that alerts tell.
--
-- Arguments: a token; a list of rings, each a name, a step, a length and counts (see counters.lua);
--   and a list of events, each a name and counts.
local Alerts = require('alerts')
local Args = require('args')
local Clock = require('clock')
local Expirations = require('expirations')
local StoredReplies = require('stored_replies')
local Counters = require('counters')

local token = Args.text()
if StoredReplies.get(token) then
  return 'ok'
end
Args.list(function()
  Counters.add(Counters.slot(Args.text(), Args.number(), Args.number(), 0))
end)
Args.list(function()
  local key = Alerts.news(Args.text())
  Counters.add(key, Counters.ending(key) or Clock.now + Alerts.KEPT)
end)
StoredReplies.put(Expirations.RECEIPT, token, '')
Counters.commit()
return 'ok'
