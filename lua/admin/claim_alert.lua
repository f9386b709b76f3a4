-- Lets one node send an event's alert, unless another is doing so or one was sent lately.
--
-- Arguments: the event, a token, how long the node may take, and 1 if there must be news.
-- Reply: nothing if it may not; or the time, and the news as names and counts in turn.
local Alerts = require('alerts')
local Args = require('args')
local Clock = require('clock')
local Counters = require('counters')

local event, token, length, needsNews = Args.take(4)
local holder, shut = Alerts.gate(event)
if shut and holder ~= token then
  return {}
end
local key = Alerts.news(event)
local news = Counters.read(key, Counters.ending(key))
if #news > 0 then
  Counters.keep(key, Clock.now + Alerts.KEPT)
elseif needsNews == '1' then
  return {}
end
Alerts.shut(event, token, tonumber(length))
Counters.commit()
return {Clock.now, news}
