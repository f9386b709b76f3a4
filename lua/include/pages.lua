-- Finds jobs by state or tenant, in the order they were made, for a few bytes a job. A page is
-- a list of 128 consecutive ids. An index is a sorted set of the pages that have a job in it,
-- scored by page × 256 + the number of such jobs. A page goes when its last job does.
local Clock = require('clock')
local Keys = require('keys')
local Redis = require('redis')
local Shard = require('shard')

local Pages = {ALL = 'all'}

local SIZE = 128

local changes = {} -- by index and page
local page, pageKey

-- add enters a new job in the last page, and returns that page.
function Pages.add(id)
  local row = Shard.change()
  if not page or row.filled % SIZE == 0 then
    page = Clock.text(math.floor(row.filled / SIZE))
    pageKey = Keys.page(page)
  end
  row.filled = row.filled + 1
  Redis.write('RPUSH', pageKey, id)
  return page
end

-- count adds delta to the jobs that an index has in a page.
function Pages.count(index, inPage, delta)
  local deltas = changes[index]
  if not deltas then
    deltas = {}
    changes[index] = deltas
  end
  deltas[inPage] = (deltas[inPage] or 0) + delta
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
end

return Pages
