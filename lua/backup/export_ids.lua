-- Reads the ids in the pages, oldest first. Some may be of jobs that are gone.
--
-- Arguments: the page to go on in, or '' to start; the last id read there; the highest id wanted; and how many.
-- Reply: a list of a page and its ids, joined. There are fewer ids than asked for only at the end.
local Args = require('args')
local Clock = require('clock')
local Keys = require('keys')
local Pages = require('pages')

local from, after, highest, wanted = Args.take(4)
after = tonumber(after, 16)
highest = tonumber(highest, 16)
wanted = tonumber(wanted)

local reply, start = {}, from == '' and '-inf' or Clock.text(tonumber(from) * 256)
for _, page in ipairs(redis.call('ZRANGE', Keys.index(Pages.ALL), start, '+inf', 'BYSCORE', 'LIMIT', 0, wanted + 1)) do
  local ids, n = {}, 0
  for _, id in ipairs(redis.call('LRANGE', Keys.page(page), 0, -1)) do
    n = tonumber(id, 16)
    ids[#ids + 1] = n <= highest and (page ~= from or n > after) and id or nil
  end
  reply[#reply + 1] = {page, table.concat(ids)}
  wanted = wanted - #ids
  if wanted <= 0 or n > highest then
    break
  end
end
return reply
