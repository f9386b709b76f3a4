-- Reads a batch of job records for Go to filter, less those that plainly do not match. A job's position
-- counts 256 for each page from the lowest that there can be, and then its place in its page.
--
-- Arguments: the most records wanted; a text that they contain; their state's letter, or ''; 1 to add last errors;
--   and then 'ids' and job ids, joined; or 'up' or 'down', a position to start at, and a list of indexes.
-- Reply: the position to go on from, or -1 at the end; the last id looked at; and for each record its position,
--   id, text and last error. With 'ids', a position is a place among them.
local Args = require('args')
local Keys = require('keys')
local Pages = require('pages')
local Record = require('record')
local Redis = require('redis')
local Shard = require('shard')

local PAGES_READ, PAGES_PASSED = 8, 256

local wanted, needle, letter, withErrors, mode = Args.take(5)
wanted = tonumber(wanted)
local bytes, found, lastId = 1048576, {}, ''

local function lastError(id)
  local errors = withErrors == '1' and redis.call('HGET', Keys.errors, id) or ''
  bytes = bytes - #errors
  local from, ends = 1, string.find(errors, '\n', 1, true)
  while ends and ends < #errors do
    from = ends + 1
    ends = string.find(errors, '\n', from, true)
  end
  return string.sub(errors, from)
end

-- sift looks at ids[first] to ids[last], whose positions count from base. If it has enough before
-- the end, it returns the position to go on from. A page may still list a job that is now in another.
local function sift(ids, base, first, last, step, page)
  local records = Redis.many('HMGET', Keys.jobs, ids)
  for i = first, last, step do
    if #found == wanted or bytes <= 0 then
      return base + i - 1
    end
    local text = records[i]
    lastId = ids[i]
    if text and (letter == '' or string.sub(text, 1, 1) == letter) and string.find(text, needle, 1, true)
      and (not page or Record.pageIn(text) == page) then
      bytes = bytes - #text
      found[#found + 1] = {base + i - 1, lastId, text, lastError(lastId)}
    end
  end
end

local function siftPages(upwards, position, indexes)
  local pages, lacking = Pages.from(indexes, math.floor(position / Pages.SPAN) + Pages.FLOOR, upwards, PAGES_PASSED)
  local read = 0
  for _, page in ipairs(pages) do
    local base = (tonumber(page) - Pages.FLOOR) * Pages.SPAN
    if not lacking[page] then
      local ids = redis.call('LRANGE', Keys.page(page), 0, -1)
      local stop = upwards and sift(ids, base, math.max(1, position - base + 1), #ids, 1, page)
        or not upwards and sift(ids, base, math.min(#ids, position - base + 1), 1, -1, page)
      if stop then
        return stop
      end
      read = read + 1
    end
    if page == pages[PAGES_PASSED] or read == PAGES_READ and page ~= pages[#pages] then
      return upwards and base + Pages.SPAN or base - 1
    end
  end
end

local position
if mode == 'ids' then
  local ids = Shard.split(Args.text())
  position = sift(ids, 0, 1, #ids, 1)
else
  position = siftPages(mode == 'up', Args.number(), Args.list(Args.text))
end
return {position or -1, lastId, found}
