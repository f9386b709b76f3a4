-- Reads rings of counters (see counters.lua).
--
-- Arguments: a list of rings, each a name, a step and a length.
-- Reply: now; and rings, each as its sets from the oldest on, as Counters.read returns them.
local Args = require('args')
local Clock = require('clock')
local Counters = require('counters')
local Redis = require('redis')

local function readRing()
  local ring = Args.text()
  local step = Args.number()
  local length = Args.number()
  local sets = {}
  for i = 1, length do
    local key, expiresAt = Counters.ringSlot(ring, step, length, length - i)
    sets[i] = Counters.read(key, expiresAt)
  end
  return sets
end

return Redis.named({now = Clock.now, rings = Args.list(readRing)})
