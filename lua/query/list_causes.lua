-- Reads the largest groups of dead jobs.
--
-- Arguments: how many.
-- Reply: each cause, followed by its count.
local Args = require('args')
local Redis = require('redis')

return Redis.range(Redis.prefix .. Layout.KeyCauses, 0, Args.number() - 1, 'REV', 'WITHSCORES')
