-- Reads every key in one script, so that it never sees half of another script's writes.
-- Replies with the commands that would recreate the data, each as a list of strings.

local BATCH = 1000 -- values to a command; even, so that pairs stay together

local function scores_first(values)
  for i = 1, #values, 2 do
    local member = values[i]
    values[i] = values[i + 1]
    values[i + 1] = member
  end
  return values
end

local function read(key)
  local kind = redis.call('TYPE', key).ok
  if kind == 'string' then return 'SET', { redis.call('GET', key) } end
  if kind == 'hash' then return 'HSET', redis.call('HGETALL', key) end
  if kind == 'list' then return 'RPUSH', redis.call('LRANGE', key, 0, -1) end
  if kind == 'set' then return 'SADD', redis.call('SMEMBERS', key) end
  if kind == 'zset' then return 'ZADD', scores_first(redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')) end
  error('cannot save a key of type ' .. kind)
end

local commands = {}
for _, key in ipairs(redis.call('KEYS', '*')) do
  local name, values = read(key)
  for first = 1, #values, BATCH do
    commands[#commands + 1] = { name, key, unpack(values, first, math.min(first + BATCH - 1, #values)) }
  end
end
return commands
