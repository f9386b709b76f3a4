-- Ends a claim on an alert, unless another node has claimed it since.
--
-- Arguments: the event; the claim's token; how long it is until the next may be sent; and the news
--   that was told, as negative counts (see counters.lua).
local Alerts = require('alerts')
local Args = require('args')
local Counters = require('counters')

local event, token, quiet = Args.take(3)
if Alerts.gate(event) == token then
  local key = Alerts.news(event)
  local ends = Counters.ending(key)
  if ends then
    Counters.add(key, ends)
  end
  Alerts.shut(event, '', tonumber(quiet))
  Counters.commit()
end
return 'ok'
