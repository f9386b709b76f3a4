-- Keeps a text for longer than other receipts, or reads it.
--
-- Arguments: a token; the text, or '' to read; and the milliseconds for which to keep it.
-- Reply: the text, or ''.
local Args = require('args')
local Expirations = require('expirations')
local StoredReplies = require('stored_replies')
local Redis = require('redis')

local token, text, kept = Args.take(3)
if text ~= '' then
  StoredReplies.put(Expirations.RECEIPT, token, text, tonumber(kept))
  Redis.flush()
end
return StoredReplies.get(token) or ''
