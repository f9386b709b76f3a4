-- Notes that a node is alive. Those that have stopped are remembered for a while, since one may only be cut off.
--
-- Arguments: the node's name.
-- Reply: each node's name, followed by when it was last noted.
local Args = require('args')
local Clock = require('clock')
local Redis = require('redis')

local KEPT = 200

local key = Redis.prefix .. Layout.KeyNodes
Redis.write('ZREMRANGEBYRANK', key, 0, -KEPT)
Redis.write('ZADD', key, Clock.nowText, Args.text())
Redis.flush()
return Redis.range(key, 0, -1, 'WITHSCORES')
