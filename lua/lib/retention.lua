-- Trims the jobs that finished longer ago than the retention. Dead jobs are never entered for it.
local Clock = require('clock')
local Jobs = require('jobs')
local Keys = require('keys')
local Move = require('move')
local Redis = require('redis')
local Shard = require('shard')

local Retention = {}

local LIMIT = 200
local TRIMMED = {succeeded = true, cancelled = true, expired = true}

-- trim erases about LIMIT jobs, and returns whether there may be more. What went before must be committed.
function Retention.trim(retention)
  local before, ids, seen, groups = Clock.now - retention, {}, {}, 0
  while #ids < LIMIT and groups < LIMIT do
    local group = redis.call('ZRANGE', Keys.finished, '-inf', before, 'BYSCORE', 'LIMIT', groups, 1)[1]
    if not group then
      break
    end
    groups = groups + 1
    Redis.write('ZREM', Keys.finished, group)
    for _, id in ipairs(Shard.split(group)) do
      ids[#ids + 1] = not seen[id] and id or nil
      seen[id] = true
    end
  end
  for _, batch in ipairs(Jobs.batches(Jobs.load(ids))) do
    local header = batch[1].header -- the jobs may have been replayed since
    if TRIMMED[header.state] and tonumber(header.changedAt) <= before then
      Move.erase(batch)
    end
  end
  return #ids >= LIMIT or groups == LIMIT
end

return Retention
