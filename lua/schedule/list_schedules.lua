-- Reads a page of schedules, in the order of their names.
--
-- Arguments: the two ends of a range of names, as ZRANGE takes them; an owner or ''; the most to read.
-- Reply: after, the name to go on after, or '' at the end of the range; and schedules (see schedules.lua).
local Args = require('args')
local Redis = require('redis')
local Rows = require('rows')
local Schedules = require('schedules')

local SCANNED_FOR_OWNER = 1000 -- there is no index by owner

local from, to, owner = Args.take(3)
local limit = Args.number()
local scanned = limit
if owner ~= '' then
  scanned = SCANNED_FOR_OWNER
end

-- One name more than is scanned tells whether the range goes on.
local names = Rows.names(Schedules, from, to, scanned + 1)
local cursor = ''
if #names > scanned then
  table.remove(names)
  cursor = names[scanned] or ''
end

local matches = {}
for _, schedule in ipairs(Rows.list(Schedules, names)) do
  if owner == '' or schedule.owner == owner then
    table.insert(matches, schedule.name)
  end
end

local wanted = {unpack(matches, 1, math.min(limit, #matches))}
local page = Schedules.fitting(wanted)
if #page < #matches then
  cursor = page[#page].name
end
return Redis.named({after = cursor, schedules = Schedules.describe(page)})
