-- Finds the job that an idempotency key made.
--
-- Arguments: the key's name.
-- Reply: the job id, or ''.
local Args = require('args')
local KeyIndex = require('key_index')

return KeyIndex.get(Args.text()) or ''
