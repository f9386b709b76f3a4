-- Gives a ticker some due schedules, and hides them from the other tickers for a moment. If it dies,
-- they fall due again. Those that are catching up come only when no other is due.
--
-- Arguments: the most to take.
-- Reply: now; schedules (see schedules.lua); and if there are none, next, the microseconds
--   until one is due, or -1.
local Args = require('args')
local Clock = require('clock')
local Redis = require('redis')
local Schedules = require('schedules')

local HIDDEN_FOR = 1000 -- milliseconds

local limit = Args.number()
local hiddenUntil = Clock.text(Clock.now + HIDDEN_FOR)
for _, key in ipairs({Schedules.OCCASIONS, Schedules.BEHIND}) do
  local due = Redis.upTo(key, Clock.nowText, limit)
  local schedules = Schedules.fitting(due)
  if #schedules > 0 then
    for _, schedule in ipairs(schedules) do
      Redis.write('ZADD', key, hiddenUntil, schedule.name)
    end
    Redis.flush()
    return Redis.named({now = Clock.now, schedules = Schedules.describe(schedules)})
  end
end

local wait = Clock.microsUntil(Redis.firstScore(Schedules.OCCASIONS), Redis.firstScore(Schedules.BEHIND))
return Redis.named({now = Clock.now, next = wait})
