-- Stores a reply for longer than scripts keep their own, or reads it.
--
-- Arguments: a token; the text, or '' to read; and the milliseconds for which to keep it.
-- Reply: the text, or ''.
local Args = require('args')
local Expirations = require('expirations')
local LongReplies = require('long_replies')
local Rows = require('rows')

local token, text, kept = Args.take(3)
if text ~= '' then
  LongReplies.put(Expirations.LONG_REPLY, token, text, tonumber(kept))
  Rows.commit()
end
return LongReplies.get(token) or ''
