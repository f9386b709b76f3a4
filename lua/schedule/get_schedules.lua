-- Reads schedules by name.
--
-- Arguments: a list of names.
-- Reply: the time, and as many of the schedules as fit (see schedules.lua).
local Args = require('args')
local Clock = require('clock')
local Schedules = require('schedules')

local names = Args.list(Args.text)
local schedules = Schedules.fitting(names)
return {Clock.now, Schedules.describe(schedules)}
