-- Stores a reply for longer than scripts keep their own, or reads it.
--
-- Arguments: a token; the text, or '' to read; and the milliseconds for which to keep it.
-- Reply: the text, or ''.
local Args = require('args')
local Expirations = require('expirations')
local Redis = require('redis')
local StoredReplies = require('stored_replies')

local token, text, kept = Args.take(3)
if text ~= '' then
  StoredReplies.put(Expirations.REPLY, token, text, tonumber(kept))
  Redis.flush()
end
return StoredReplies.get(token) or ''
