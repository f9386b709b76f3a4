-- Finds jobs by state, tenant or cause, in the order they were made, for a few bytes a job. A page is a list of 128
-- consecutive ids, with a row that counts its jobs by state. An index is a sorted set of the pages that have a job
-- in it, scored by page × 256; those of tenants and causes add their number of jobs there. A page goes when its
-- last job does. An import may make a page longer, or give one a negative number: see repaging.lua.
local Clock = require('clock')
local Redis = require('redis')
local Rows = require('rows')
local Shard = require('shard')

local SIZE, SPAN = 128, 256
local KEY = Redis.prefix .. Layout.KeyPage
local INDEX = Redis.prefix .. Layout.KeyPageIndex

local Pages = {
  KEY = KEY, INDEX = INDEX, ALL = 'all', SIZE = SIZE,
  SPAN = SPAN, -- more ids than any page has
  FLOOR = -4294967296, -- below the number of any page
  -- Running jobs are few and are found by their lease batches, so a start changes no index.
  OF_STATE = {
    waiting = 'open', running = 'open',
    succeeded = 'succeeded', dead = 'dead', cancelled = 'cancelled', expired = 'expired',
  },
}

local function setMember(index, page, isMember)
  if isMember then
    Redis.write('ZADD', INDEX .. index, Clock.text(tonumber(page) * SPAN), page)
  else
    Redis.write('ZREM', INDEX .. index, page)
  end
end

-- A script may touch as many pages as jobs, so a page's row is one number, with three digits for each count.
local UNIT = {open = 1, succeeded = 1e3, dead = 1e6, cancelled = 1e9, expired = 1e12}

-- countOf returns what a page's row counts in the index of a state.
function Pages.countOf(page, index)
  local row = Redis.many('HMGET', Rows.KEY, {Layout.RowPage .. page})[1]
  return math.floor((row or 0) / UNIT[index]) % 1000
end

-- setCounts replaces a page's row.
function Pages.setCounts(page, counts)
  local row = 0
  for index, count in pairs(counts) do
    row = row + count * UNIT[index]
  end
  if row > 0 then
    Redis.write('HSET', Rows.KEY, Layout.RowPage .. page, Clock.text(row))
  else
    Redis.write('HDEL', Rows.KEY, Layout.RowPage .. page)
  end
end

local changes = {} -- by index and page
local shard, last, ids

function Pages.ofTenant(tenant)
  return 'tenant:' .. tenant.name
end

function Pages.ofCause(cause)
  return 'cause:' .. cause
end

-- add enters a new job in the last page, and returns that page.
function Pages.add(id)
  shard = shard or Shard.change()
  if not last or shard.filled % SIZE == 0 then
    last = Clock.text(math.floor(shard.filled / SIZE))
    ids = Redis.values('RPUSH', KEY .. last)
  end
  shard.filled = shard.filled + 1
  ids[#ids + 1] = id
  return last
end

-- count adds delta to the jobs that an index has in a page.
function Pages.count(index, page, delta)
  local deltas = changes[index]
  if deltas then
    deltas[page] = (deltas[page] or 0) + delta
  else
    changes[index] = {[page] = delta}
  end
end

-- from returns up to limit pages of the smallest of some indexes, from one on, upwards or downwards.
-- The second result is the set of those that another of the indexes lacks.
function Pages.from(indexes, first, upwards, limit)
  local sizes, lacking = {}, {}
  for _, index in ipairs(indexes) do
    sizes[index] = redis.call('ZCARD', INDEX .. index)
  end
  table.sort(indexes, function(a, b) return sizes[a] < sizes[b] end)
  local key, pages = INDEX .. indexes[1]
  if upwards then
    pages = Redis.range(key, Clock.text(first * SPAN), '+inf', 'BYSCORE', 'LIMIT', 0, limit)
  else
    pages = Redis.range(key, Clock.text((first + 1) * SPAN - 1), '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, limit)
  end
  for i = 2, #indexes do
    for k, score in ipairs(Redis.many('ZMSCORE', INDEX .. indexes[i], pages)) do
      lacking[pages[k]] = lacking[pages[k]] or not score
    end
  end
  return pages, lacking
end

local function commitRow(page, field, before)
  local after = before
  for index, unit in pairs(UNIT) do
    local delta = changes[index] and changes[index][page]
    if delta then
      local count = (before - before % unit) / unit % 1000
      delta = delta < -count and -count or delta -- only if the row is damaged
      after = after + delta * unit
      if (count > 0) ~= (count + delta > 0) then
        setMember(index, page, count + delta > 0)
      end
    end
  end
  if (before > 0) ~= (after > 0) then
    setMember(Pages.ALL, page, after > 0)
  end
  if after > 0 then
    Redis.write('HSET', Rows.KEY, field, string.format('%d', after))
  else
    Redis.write('HDEL', Rows.KEY, field)
    Redis.write('UNLINK', KEY .. page)
  end
end

local function commitStates()
  local isListed, pages, fields = {}, {}, {}
  for index in pairs(UNIT) do
    for page in pairs(changes[index] or {}) do
      if not isListed[page] then
        isListed[page] = true
        pages[#pages + 1] = page
        fields[#pages] = Layout.RowPage .. page
      end
    end
  end
  for i, row in ipairs(Redis.many('HMGET', Rows.KEY, fields)) do
    commitRow(pages[i], fields[i], row and row + 0 or 0)
  end
end

local function commitCounted(index, deltas)
  local key, pages = INDEX .. index, {}
  for page in pairs(deltas) do
    pages[#pages + 1] = page
  end
  for i, before in ipairs(Redis.many('ZMSCORE', key, pages)) do
    local page = pages[i]
    local count = (before and tonumber(before) % SPAN or 0) + deltas[page]
    if count > 0 then
      Redis.write('ZADD', key, Clock.text(tonumber(page) * SPAN + count), page)
    else
      Redis.write('ZREM', key, page)
    end
  end
end

function Pages.commit()
  if next(changes) then
    commitStates()
  end
  for index, deltas in pairs(changes) do
    if not UNIT[index] then
      commitCounted(index, deltas)
    end
  end
  changes = {}
  shard = nil
  last = nil
end

return Pages
