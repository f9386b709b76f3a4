-- A job with a unique key holds it until it first stops waiting. Requests with the same key are merged
-- into it meanwhile, and a list beside the job has their idempotency keys, which last as long as it does.
local Clock = require('clock')
local Expirations = require('expirations')
local KeyIndex = require('key_index')
local Record = require('record')
local Redis = require('redis')

local Uniques = {}

local budget = 500 -- merged keys that this script may still forget

function Uniques.name(job)
  return KeyIndex.uniqueName(Record.lane(job).tenant.name, job.class.kind, Record.options(job).unique)
end

function Uniques.release(job)
  KeyIndex.remove(Uniques.name(job), job.id)
end

function Uniques.mergedKey(id)
  return Redis.prefix .. Layout.KeyMerged .. id
end

function Uniques.noteKey(id, name)
  Redis.write('RPUSH', Uniques.mergedKey(id), name)
end

-- forgetKeys removes the keys merged into a job that is erased. The sweeper goes on with a long list.
function Uniques.forgetKeys(id)
  local names = redis.call('LRANGE', Uniques.mergedKey(id), 0, budget)
  if #names > budget then
    Expirations.set(Expirations.MERGED_KEYS, id, Clock.now)
  end
  if #names == 0 then
    return
  end
  KeyIndex.load(names)
  for _, name in ipairs(names) do
    KeyIndex.remove(name, id)
  end
  Redis.write('LTRIM', Uniques.mergedKey(id), #names, -1)
  budget = math.max(0, budget - #names)
end

return Uniques
