-- Finds jobs by state or tenant, in the order they were made, for a few bytes a job. A page is
-- a list of 128 consecutive ids. An index is a sorted set of the pages that have a job in it,
-- scored by page × 256 + the number of such jobs. A page goes when its last job does.
-- An import may make a page longer, or give one a negative number: see repaging.lua.
local Clock = require('clock')
local Keys = require('keys')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')

local Pages = {ALL = 'all'}

local SIZE = 128
Pages.SIZE = SIZE
Pages.SPAN = 256 -- more ids than any page has
Pages.FLOOR = -4294967296 -- below the number of any page

local changes = {} -- by index and page
local row, page, ids

function Pages.ofTenant(tenant)
  return 'tenant:' .. tenant.name
end

-- add enters a new job in the last page, and returns that page.
function Pages.add(id)
  row = row or Shard.change()
  if not page or row.filled % SIZE == 0 then
    page = Clock.text(math.floor(row.filled / SIZE))
    ids = Redis.values('RPUSH', Keys.page(page))
  end
  row.filled = row.filled + 1
  ids[#ids + 1] = id
  return page
end

-- countByPage returns how many of the jobs are in each page.
function Pages.countByPage(jobs)
  local counts = {}
  Record.eachGroup(jobs, function(name, _, first, last) counts[name] = (counts[name] or 0) + last - first + 1 end)
  return counts
end

-- count adds counts by page to an index, or with a sign of -1 takes them away.
function Pages.count(index, counts, sign)
  local deltas = changes[index] or {}
  changes[index] = deltas
  for name, n in pairs(counts) do
    deltas[name] = (deltas[name] or 0) + sign * n
  end
end

-- from returns up to limit pages of the smallest of some indexes, from one on, upwards or downwards.
-- The second result is the set of those that another of the indexes lacks.
function Pages.from(indexes, first, upwards, limit)
  local sizes, lacking = {}, {}
  for _, index in ipairs(indexes) do
    sizes[index] = redis.call('ZCARD', Keys.index(index))
  end
  table.sort(indexes, function(a, b) return sizes[a] < sizes[b] end)
  local key = Keys.index(indexes[1])
  local pages = upwards and redis.call('ZRANGE', key, Clock.text(first * 256), '+inf', 'BYSCORE', 'LIMIT', 0, limit)
    or redis.call('ZRANGE', key, Clock.text(first * 256 + 255), '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, limit)
  for i = 2, #indexes do
    for k, score in ipairs(Redis.many('ZMSCORE', Keys.index(indexes[i]), pages)) do
      lacking[pages[k]] = lacking[pages[k]] or not score
    end
  end
  return pages, lacking
end

function Pages.commit()
  for index, deltas in pairs(changes) do
    local key, names = Keys.index(index), {}
    for name, delta in pairs(deltas) do
      names[#names + 1] = delta ~= 0 and name or nil
    end
    for i, before in ipairs(Redis.many('ZMSCORE', key, names)) do
      local name = names[i]
      local score = (before and tonumber(before) or tonumber(name) * 256) + deltas[name]
      if score % 256 > 0 then
        Redis.write('ZADD', key, Clock.text(score), name)
      else
        Redis.write('ZREM', key, name)
        if index == Pages.ALL then
          Redis.write('DEL', Keys.page(name))
        end
      end
    end
  end
  changes = {}
  page = nil
end

return Pages
