-- Reads rings of tallies.
--
-- Arguments: a list of rings, each a name, a step and a length.
-- Reply: the time, and for each ring its tallies from the oldest on, each as names and counts in turn.
local Args = require('args')
local Clock = require('clock')
local Counters = require('counters')

return {Clock.now, Args.list(function()
  local ring, step, length, tallies = Args.text(), Args.number(), Args.number(), {}
  for i = 1, length do
    tallies[i] = Counters.read(Counters.slot(ring, step, length, length - i))
  end
  return tallies
end)}
