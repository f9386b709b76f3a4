-- Finds pages for imported jobs, whose ids may be older than those here, so that pages stay in id order.
-- An id goes in the page that spans it, which may still list it, or in a new one between its neighbours.
--
-- Only where two stores' ids interleave closely is there no room. Those go in new pages at the end. A page is
-- sorted even then, but an older one may still list the id: a job is in the page that its record names.
local Clock = require('clock')
local Pages = require('pages')
local Redis = require('redis')
local Shard = require('shard')

local Repaging = {}

local RESERVED = 1048576 -- page numbers left free for the rest of an import

local INDEX = Pages.INDEX .. Pages.ALL

local function value(id)
  return tonumber(id, 16)
end

-- at returns the number and the first id of the page of some rank.
local function at(rank)
  local name = redis.call('ZRANGE', INDEX, rank, rank)[1]
  if not name then
    return math.huge, math.huge
  end
  return tonumber(name), value(redis.call('LINDEX', Pages.KEY .. name, 0))
end

-- locate returns the last page that starts at or before an id, with the number and first id of the one after.
local function locate(id)
  local low, high = 0, redis.call('ZCARD', INDEX)
  while low < high do
    local middle = math.floor((low + high) / 2)
    local _, first = at(middle)
    if first <= id then
      low = middle + 1
    else
      high = middle
    end
  end
  local following, limit = at(low)
  local page = {following = following, limit = limit, ids = {}}
  if low > 0 then
    page.number = at(low - 1)
    page.ids = redis.call('LRANGE', Pages.KEY .. Clock.text(page.number), 0, -1)
  else
    page.number = following < math.huge and following - RESERVED or 0
  end
  return page
end

local function save(page)
  if page and page.changed then
    local key = Pages.KEY .. Clock.text(page.number)
    Redis.write('UNLINK', key)
    Redis.writeAll('RPUSH', key, page.ids)
  end
end

-- enter puts an id in a page or in a new one after it. It returns that page, or nil if there is no room.
local function enter(page, id)
  local ids, place, n = page.ids, #page.ids, value(id)
  while place > 0 and value(ids[place]) > n do
    place = place - 1
  end
  if page.number <= Pages.FLOOR then
    return nil
  elseif ids[place] == id then
    return page
  elseif place == #ids and #ids >= Pages.SIZE and page.number + 1 < page.following then
    save(page)
    return {number = page.number + 1, following = page.following, limit = page.limit, ids = {id}, changed = true}
  elseif #ids + 1 < Pages.SPAN then
    table.insert(ids, place + 1, id)
    page.changed = true
    return page
  end
end

-- place takes ids in rising order, and returns the page of each.
function Repaging.place(ids)
  if #ids == 0 then
    return {}
  end
  local row, names, page = Shard.change(), {}, nil
  local fresh = math.ceil(row.filled / Pages.SIZE) -- new jobs must not add to a page that may have grown
  for i, id in ipairs(ids) do
    if not page or value(id) >= page.limit then
      save(page)
      page = locate(value(id))
    end
    local entered = enter(page, id)
    names[i] = entered and Clock.text(entered.number) or false
    page = entered or page
  end
  save(page)
  if page.following == math.huge then
    fresh = math.max(fresh, page.number + RESERVED)
  end
  row.filled = fresh * Pages.SIZE
  for i, id in ipairs(ids) do
    names[i] = names[i] or Pages.add(id)
  end
  return names
end

return Repaging
