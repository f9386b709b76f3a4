-- Reads that take any number of members, and the buffer that every write goes through.
local Keys = require('keys')

local Redis = {}

local CHUNK = 1000 -- values to an unpack; even, so that pairs stay together

-- many sends HMGET or ZMSCORE. A missing member gives false.
function Redis.many(command, key, members)
  if #members <= CHUNK then
    return #members == 0 and {} or redis.call(command, key, unpack(members))
  end
  local values = {}
  for first = 1, #members, CHUNK do
    local part = redis.call(command, key, unpack(members, first, math.min(first + CHUNK - 1, #members)))
    for i = 1, #part do
      values[first + i - 1] = part[i]
    end
  end
  return values
end

-- upTo returns the first members of a sorted set whose scores are at most score.
function Redis.upTo(key, score, limit)
  return redis.call('ZRANGE', key, '-inf', score, 'BYSCORE', 'LIMIT', 0, limit)
end

function Redis.countUpTo(key, score)
  return redis.call('ZCOUNT', key, '-inf', score)
end

-- firstScore returns the lowest score of a sorted set, or false.
function Redis.firstScore(key)
  local score = redis.call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]
  return score ~= nil and tonumber(score)
end

-- Removals go first, so a member that is removed and added in one flush is kept.
local ORDER = {'ZREMRANGEBYRANK', 'LTRIM', 'DEL', 'HDEL', 'ZREM', 'HSET', 'ZADD', 'RPUSH'}

local buffer = {}
local opened = false

-- A full Redis judges a script by its first write. Only one that takes in new work sets
-- this and can be refused; the others open with a removal, so that the backlog can drain.
Redis.refuseWhenFull = false

-- values returns the list of what is buffered for a command and a key, to append to.
-- It is all sent as one command.
function Redis.values(command, key)
  local keys = buffer[command]
  if not keys then
    keys = {}
    buffer[command] = keys
  end
  keys[key] = keys[key] or {}
  return keys[key]
end

-- write buffers a command with up to two values after its key.
function Redis.write(command, key, a, b)
  local values = Redis.values(command, key)
  local n = #values
  values[n + 1] = a
  values[n + 2] = b
end

function Redis.writeAll(command, key, list)
  local values = Redis.values(command, key)
  local n = #values
  for i = 1, #list do
    values[n + i] = list[i]
  end
end

local function send(command, key, values)
  local first = 1
  repeat
    redis.call(command, key, unpack(values, first, math.min(first + CHUNK - 1, #values)))
    first = first + CHUNK
  until first > #values
end

-- flush sends the buffered writes. A script that changes a job leaves it to commit.lua.
function Redis.flush()
  if not next(buffer) then
    return
  end
  if not opened then
    opened = true
    if Redis.refuseWhenFull then
      redis.call('HSETNX', Keys.shard, 'row', '')
    else
      redis.call('HDEL', Keys.shard, '')
    end
  end
  for _, command in ipairs(ORDER) do
    if buffer[command] then
      for key, values in pairs(buffer[command]) do
        send(command, key, values)
      end
    end
  end
  buffer = {}
end

-- schedule keeps a member of a sorted set at a score, or out of it when score is false.
-- It takes the current score, to skip a needless write, and returns the new one.
function Redis.schedule(key, member, current, score)
  if score and score ~= current then
    Redis.write('ZADD', key, score, member)
  elseif current and not score then
    Redis.write('ZREM', key, member)
  end
  return score
end

return Redis
