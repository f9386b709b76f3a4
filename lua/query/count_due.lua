-- Counts a part of the waiting jobs that fall due later.
--
-- Arguments: the instant to go on from, or '' at first; and how many milliseconds to look ahead.
-- Reply: the time; the instant to go on from, or ''; and a list of buckets as their start and count.
local Args = require('args')
local Clock = require('clock')
local DueHistogram = require('due_histogram')

local from, ahead = Args.take(2)
local counts, following = DueHistogram.ahead(tonumber(from), Clock.now + tonumber(ahead))
return {Clock.now, following or '', counts}
