-- Reads the largest groups of dead jobs.
--
-- Arguments: how many.
-- Reply: each cause, followed by its count.
local Args = require('args')
local Keys = require('keys')

return redis.call('ZREVRANGE', Keys.causes, 0, Args.number() - 1, 'WITHSCORES')
