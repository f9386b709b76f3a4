-- Ends a claim on an alert, unless another node has claimed it since.
--
-- Arguments: the event; the claim's token; how long it is until the next may be sent; and the news
--   that was told, as negative counts (see tallies.lua).
local Alerts = require('alerts')
local Args = require('args')
local Tallies = require('tallies')

local event, token, quiet = Args.take(3)
if Alerts.gate(event) == token then
  local key = Alerts.news(event)
  local ends = Tallies.ending(key)
  if ends then
    Tallies.add(key, ends)
  end
  Alerts.shut(event, '', tonumber(quiet))
  Tallies.commit()
end
return 'ok'
