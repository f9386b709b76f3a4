-- Begins a check, in place of any other. A repair first makes the shard's row again if that is missing.
--
-- Arguments: see check.lua.
-- Reply: findings; more, if it must be called again; and stop, if it cannot go on.
local Check = require('check')
local Pages = require('pages')
local Recounts = require('recounts')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

-- countBuckets finds the end of the key index by bisection.
local function countBuckets()
  local low, high = Layout.FirstKeyBuckets, 2 ^ 32
  while low < high do
    local middle = math.floor((low + high) / 2)
    if redis.call('EXISTS', Redis.prefix .. Layout.KeyIndex .. string.format('%x', middle)) == 1 then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

if redis.call('HEXISTS', Rows.KEY, Layout.RowShard) == 0 then
  Check.lost("the shard's rows are missing, and with them its schedules and settings: import those from a backup")
  if not Check.repairs then
    return Redis.named({findings = Check.findings, stop = true})
  end
  local lastPage = Redis.range(Pages.INDEX .. Pages.ALL, -1, -1)[1]
  local row = Layout.decodeShard('')
  row.filled = lastPage and math.max(0, tonumber(lastPage) + 1) * Pages.SIZE or 0
  row.keySplits = countBuckets() - Layout.FirstKeyBuckets
  Redis.write('HSET', Rows.KEY, Layout.RowShard, Layout.encodeShard(row))
  Redis.flush()
end

if not Recounts.abandon() then
  return Check.reply({more = true})
end
Shard.change().check = Check.token
Check.keepAlive()
return Check.reply()
