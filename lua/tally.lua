-- Adds what a node has counted to the history, and to the news that alerts tell.
--
-- Arguments: a token; a list of rings, each a name, a step, a length and counts (see tallies.lua);
--   and a list of events, each a name and counts.
local Alerts = require('alerts')
local Args = require('args')
local Clock = require('clock')
local Lapses = require('lapses')
local Receipts = require('receipts')
local Tallies = require('tallies')

local token = Args.text()
if Receipts.get(token) then
  return 'ok'
end
Args.list(function()
  Tallies.add(Tallies.slot(Args.text(), Args.number(), Args.number(), 0))
end)
Args.list(function()
  local key = Alerts.news(Args.text())
  Tallies.add(key, Tallies.ending(key) or Clock.now + Alerts.KEPT)
end)
Receipts.put(Lapses.RECEIPT, token, '')
Tallies.commit()
return 'ok'
