-- Things that end by themselves, in one sorted set. A member is a kind's letter and a name.
local Keys = require('keys')
local Redis = require('redis')

local Lapses = {TICKET = 'T', WORKER = 'W', RECEIPT = 'R', LEASES = 'L', TENANT = 'N', ERASURE = 'E', KEYS = 'K'}

function Lapses.set(kind, name, at)
  Redis.write('ZADD', Keys.lapses, at, kind .. name)
end

function Lapses.clear(kind, name)
  Redis.write('ZREM', Keys.lapses, kind .. name)
end

return Lapses
