-- Things that end by themselves, in one sorted set. A member is a kind's letter and a name.
local Keys = require('keys')
local Redis = require('redis')

local Expirations = {TICKET = 'T', WORKER = 'W', RECEIPT = 'R', LEASES = 'L', TENANT = 'N', ERASURE = 'E', KEYS = 'K'}

function Expirations.set(kind, name, at)
  Redis.write('ZADD', Keys.lapses, at, kind .. name)
end

function Expirations.clear(kind, name)
  Redis.write('ZREM', Keys.lapses, kind .. name)
end

return Expirations
