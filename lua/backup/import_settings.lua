-- Gives tenants, the tenant defaults and queues the settings of an export, where they have no other values.
--
-- Arguments: a list of: 1 for a queue, the name, and the settings (see settings.lua).
-- Reply: for each: '+' stored, '=' it has them already, 'd' it has another value for one, 'q' too many queues.
local Args = require('args')
local Commit = require('commit')
local Keys = require('keys')
local Lanes = require('lanes')
local Queues = require('queues')
local Reindex = require('reindex')
local Settings = require('settings')
local Tenants = require('tenants')

local function judge(row, wanted)
  local answer = '='
  for column, value in pairs(wanted) do
    if not row[column] or row[column] == '' then
      answer = '+'
    elseif tonumber(row[column]) ~= tonumber(value) then
      return 'd'
    end
  end
  return answer
end

local answers = Args.list(function()
  local isQueue, name, wanted = Args.text() == '1', Args.text(), {}
  Settings.change(wanted)
  local rows = isQueue and Queues or Tenants
  local row = rows.get(name)
  local answer = judge(row, wanted)
  if answer ~= '+' then
    return answer
  elseif isQueue and not Queues.admit(row) then
    return 'q'
  end
  for column, value in pairs(wanted) do
    row[column] = value
  end
  rows.touch(row)
  if isQueue then
    Queues.changeRate(row)
  elseif name == Tenants.DEFAULTS then
    Reindex.recheck(true)
  else
    for _, lane in ipairs(Lanes.of(row, Keys.laneNames)) do
      Lanes.change(lane)
    end
  end
  return answer
end)
Commit.last()
return answers
