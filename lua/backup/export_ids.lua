-- Reads the ids in the pages, oldest first. Some may be of jobs that are gone.
--
-- Arguments: the page to go on in, or '' to start; the last id read there; the highest id wanted; and how many.
-- Reply: a list of a page and its ids, joined. There are fewer ids than asked for only at the end.
local Args = require('args')
local Clock = require('clock')
local Pages = require('pages')
local Redis = require('redis')
local Shard = require('shard')

local from, after, highest, wanted = Args.take(4)
after = tonumber(after, 16)
highest = tonumber(highest, 16)
wanted = tonumber(wanted)

Shard.row() -- fails if the whole shard is missing

local reply, start = {}, from == '' and '-inf' or Clock.text(tonumber(from) * 256)
for _, page in ipairs(Redis.range(Pages.INDEX .. Pages.ALL, start, '+inf', 'BYSCORE', 'LIMIT', 0, wanted + 1)) do
  local ids, n = {}, 0
  for _, id in ipairs(redis.call('LRANGE', Pages.KEY .. page, 0, -1)) do
    n = tonumber(id, 16)
    if n <= highest and (page ~= from or n > after) then
      ids[#ids + 1] = id
    end
  end
  reply[#reply + 1] = Redis.named({page = page, ids = table.concat(ids)})
  wanted = wanted - #ids
  if wanted <= 0 or n > highest then
    break
  end
end
return reply
