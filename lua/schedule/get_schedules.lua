-- Reads schedules by name.
--
-- Arguments: a list of names.
-- Reply: now, and as many schedules as fit (see schedules.lua).
local Args = require('args')
local Clock = require('clock')
local Redis = require('redis')
local Schedules = require('schedules')

local names = Args.list(Args.text)
local schedules = Schedules.fitting(names)
return Redis.named({now = Clock.now, schedules = Schedules.describe(schedules)})
