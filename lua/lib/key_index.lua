-- Finds a job by its idempotency key, its occasion or its unique key. An entry is the job's id, and for an
-- idempotency key the digest of its request.
--
-- Redis packs a small hash tightly, so the index is many small ones, and grows by linear hashing: each new bucket
-- takes half of an old one's entries. A field is a digest of a name but for its last two bytes, followed by those.
-- So keys that are numbered in sequence, as those of a batch are, are read and written together.
local Redis = require('redis')
local Shard = require('shard')

local KeyIndex = {}

local KEY = Redis.prefix .. Layout.KeyIndex
local FIRST_BUCKETS = Layout.FirstKeyBuckets
local LOAD = 28 -- entries to a bucket, on average
local MOST_SPLITS = 64 -- in one script

local byte, char, sub = string.byte, string.char, string.sub

local stems = {} -- by all of a name but its end: {key, digest}
local entries = {} -- by name: the entry, or false

local function hashOf(field)
  local a, b, c, d = byte(field, 1, 4)
  return ((a * 256 + b) * 256 + c) * 256 + d
end

-- size returns the number of buckets, and the greatest power of two that is not above it.
local function size()
  local buckets, power = FIRST_BUCKETS + Shard.row().keySplits, FIRST_BUCKETS
  while 2 * power <= buckets do
    power = 2 * power
  end
  return buckets, power
end

local function toBytes(hex)
  local n = tonumber(hex, 16)
  local c = n % 256
  local b = (n - c) / 256 % 256
  return char((n - c - b * 256) / 65536, b, c)
end

local buckets, power

local function newStem(text)
  if not buckets then
    buckets, power = size()
  end
  local digest = string.gsub(sub(redis.sha1hex(text), 1, 24), '......', toBytes)
  local bucket = hashOf(digest) % (2 * power)
  if bucket >= buckets then
    bucket = bucket - power
  end
  stems[text] = {key = KEY .. string.format('%x', bucket), digest = digest}
  return stems[text]
end

-- locate returns the key and the field of a name.
local function locate(name)
  local text = sub(name, 1, -3)
  local stem = stems[text] or newStem(text)
  return stem.key, stem.digest .. sub(name, -2)
end

-- load reads the entries of some names, ahead of get.
function KeyIndex.load(names)
  local reads = {}
  for i = 1, #names do
    local name = names[i]
    if entries[name] == nil then
      entries[name] = false
      local key, field = locate(name)
      local read = reads[key]
      if read then
        read.fields[#read.fields + 1] = field
        read[#read + 1] = name
      else
        reads[key] = {name, fields = {field}}
      end
    end
  end
  for key, read in pairs(reads) do
    local found = Redis.many('HMGET', key, read.fields)
    for i = 1, #found do
      if found[i] then
        entries[read[i]] = found[i]
      end
    end
  end
end

-- get returns a name's job id and digest, or nil.
function KeyIndex.get(name)
  if entries[name] == nil then
    KeyIndex.load({name})
  end
  local entry = entries[name]
  if entry then
    return sub(entry, 1, Layout.IDWidth), sub(entry, Layout.IDWidth + 1)
  end
end

local shard

-- put stores the entry of a name that get has not found.
function KeyIndex.put(name, id, digest)
  if not shard or not shard.touched then
    shard = Shard.change()
  end
  shard.keys = shard.keys + 1
  local key, field = locate(name)
  entries[name] = id .. digest
  Redis.write('HSET', key, field, entries[name])
end

-- remove deletes a name's entry, if that is a job's.
function KeyIndex.remove(name, id)
  if KeyIndex.get(name) == id then
    Shard.change().keys = Shard.row().keys - 1
    entries[name] = false
    Redis.write('HDEL', locate(name))
  end
end

local function split(from, to, modulus)
  local source, target = KEY .. string.format('%x', from), KEY .. string.format('%x', to)
  local found = redis.call('HGETALL', source)
  for i = 1, #found, 2 do
    if hashOf(found[i]) % modulus == to then
      Redis.write('HDEL', source, found[i])
      Redis.write('HSET', target, found[i], found[i + 1])
    end
  end
end

-- grow adds the buckets that are due, and returns whether there were any. Nothing may be buffered.
function KeyIndex.grow()
  local row, splits = Shard.row(), 0
  while row.keys > LOAD * (FIRST_BUCKETS + row.keySplits) and splits < MOST_SPLITS do
    local count, half = size()
    split(count - half, count, 2 * half)
    Shard.change().keySplits = row.keySplits + 1
    splits = splits + 1
  end
  stems = {}
  buckets = nil
  return splits > 0
end

-- nameOf returns the name of a job's idempotency key or occasion, or nil. internal/store/codec makes the same.
function KeyIndex.nameOf(tenantName, options)
  local start = tenantName .. Layout.Separator
  if options.occasion ~= '' then
    return start .. '@' .. options.schedule .. Layout.Separator .. options.occasion
  elseif options.key ~= '' then
    return start .. options.key
  end
end

function KeyIndex.uniqueName(tenantName, kind, uniqueKey)
  return tenantName .. Layout.Separator .. kind .. Layout.Separator .. uniqueKey
end

return KeyIndex
