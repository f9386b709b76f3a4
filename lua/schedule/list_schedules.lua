-- Reads a page of schedules, in the order of their names.
--
-- Arguments: the two ends of a range of names, as ZRANGE takes them; an owner or ''; the most to read.
-- Reply: the last name looked at, or '' at the end of the range; and the schedules (see schedules.lua).
local Args = require('args')
local Keys = require('keys')
local Schedules = require('schedules')

local SCANNED = 1000

local from, to, owner, limit = Args.take(4)
limit = tonumber(limit)
local wanted = owner == '' and limit or SCANNED
local names = redis.call('ZRANGE', Keys.scheduleNames, from, to, 'BYLEX', 'LIMIT', 0, wanted + 1)
local last = #names > wanted and table.remove(names) and names[wanted] or ''
Schedules.load(names)

local matches = {}
for _, name in ipairs(names) do
  matches[#matches + 1] = (owner == '' or Schedules.get(name).owner == owner) and name or nil
end
local page = Schedules.fitting({unpack(matches, 1, math.min(limit, #matches))})
return {#page < #matches and page[#page].name or last, Schedules.describe(page)}
