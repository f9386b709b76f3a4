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

local function keep(page)
  local kept = page.open + page.succeeded + page.dead + page.cancelled + page.expired > 0
  if kept ~= (page.stored ~= false) then
    setMember(Pages.ALL, page.name, kept)
  end
  if not kept then
    Redis.write('UNLINK', KEY .. page.name)
  end
  return kept
end

local rows = Rows.define({letter = Layout.RowPage, decode = Layout.decodePage, encode = Layout.encodePage, keep = keep})

Pages.rows = rows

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

local function commitState(index, deltas)
  for page, delta in pairs(deltas) do
    local row = Rows.touch(rows.get(page))
    local before = row[index]
    row[index] = before + delta
    if (before > 0) ~= (row[index] > 0) then
      setMember(index, page, row[index] > 0)
    end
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

local function isState(index)
  return index == 'open' or Pages.OF_STATE[index]
end

function Pages.commit()
  for index, deltas in pairs(changes) do
    if isState(index) then
      for page in pairs(deltas) do
        rows.want(page)
      end
    end
  end
  for index, deltas in pairs(changes) do
    if isState(index) then
      commitState(index, deltas)
    else
      commitCounted(index, deltas)
    end
  end
  changes = {}
  shard = nil
  last = nil
end

return Pages
