-- A job with a unique key holds it until it first stops waiting. Requests with the same key are merged
-- into it meanwhile, and a list beside the job has their idempotency keys, which last as long as it does.
local Clock = require('clock')
local Expirations = require('expirations')
local Keys = require('keys')
local Lanes = require('lanes')
local Record = require('record')
local Redis = require('redis')

local Uniques = {}

local budget = 1000 -- merged keys that this script may still forget

-- name needs only the job's body.
function Uniques.name(job, tenant)
  local details = Record.details(job)
  return tenant.name .. Lanes.SEPARATOR .. details.kind .. Lanes.SEPARATOR .. details.unique
end

function Uniques.hold(name, id)
  Redis.write('HSET', Keys.uniques, name, id)
end

function Uniques.release(job, tenant)
  Redis.write('HDEL', Keys.uniques, Uniques.name(job, tenant))
end

function Uniques.noteKey(id, key)
  Redis.write('RPUSH', Keys.merged(id), key)
end

-- forgetKeys removes the keys merged into a job that is erased. The sweeper goes on with a long list.
function Uniques.forgetKeys(id)
  local keys = redis.call('LRANGE', Keys.merged(id), 0, budget)
  if #keys > budget then
    Expirations.set(Expirations.KEYS, id, Clock.now)
  end
  if #keys > 0 then
    Redis.writeAll('HDEL', Keys.keys, keys)
    Redis.write('LTRIM', Keys.merged(id), #keys, -1)
    budget = math.max(0, budget - #keys)
  end
end

return Uniques
