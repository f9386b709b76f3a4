-- Gives a ticker some due schedules, and hides them from the other tickers for a moment. If it dies,
-- they fall due again. Those that are catching up come only when no other is due.
--
-- Arguments: the most to take.
-- Reply: the time; the schedules (see schedules.lua); and if there are none, the microseconds
--   until one is due, or -1.
local Args = require('args')
local Clock = require('clock')
local Keys = require('keys')
local Redis = require('redis')
local Schedules = require('schedules')

local HIDDEN_FOR = 1000 -- milliseconds

local limit = Args.number()
local hiddenUntil = Clock.text(Clock.now + HIDDEN_FOR)
for _, key in ipairs({Keys.occasions, Keys.behind}) do
  local due = Redis.upTo(key, Clock.nowText, limit)
  local schedules = Schedules.fitting(due)
  if #schedules > 0 then
    for _, schedule in ipairs(schedules) do
      Redis.write('ZADD', key, hiddenUntil, schedule.name)
    end
    Redis.flush()
    return {Clock.now, Schedules.describe(schedules), 0}
  end
end

local wait = Clock.microsUntil(Redis.firstScore(Keys.occasions), Redis.firstScore(Keys.behind))
return {Clock.now, {}, wait}
