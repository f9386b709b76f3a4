-- Things that end by themselves, in one sorted set. A member is a kind's letter and a name.
local Keys = require('keys')
local Redis = require('redis')

local Expirations = {TICKET = 'T', WORKER = 'W', REPLY = 'R', LEASES = 'L', TENANT = 'N', ERASURE = 'E', KEYS = 'K'}

function Expirations.set(kind, name, at)
  Redis.write('ZADD', Keys.expirations, at, kind .. name)
end

function Expirations.clear(kind, name)
  Redis.write('ZREM', Keys.expirations, kind .. name)
end

return Expirations
