-- Stores schedules from an export, each only if its name is free.
--
-- Arguments: see import.lua; then a list of: name, row, plan and queue.
-- Reply: an answer for each. A duplicate has the same plan and pause.
local Args = require('args')
local Import = require('import')
local Queues = require('queues')
local Schedules = require('schedules')
local Tenants = require('tenants')

Import.begin()

local soonest = math.huge

local function store(name, row, plan, queue)
  local schedule = Schedules.get(name)
  local tenantName = Schedules.tenantName(schedule)
  if Schedules.exists(schedule) then
    local isSame = Schedules.plan(schedule) == plan and schedule.paused == row.paused
    return isSame and Layout.AnswerDuplicate or Layout.AnswerDiffers
  elseif Tenants.get(tenantName).erasing ~= '' and not Import.isMigration then
    return Layout.AnswerErasing
  elseif not Import.admit(Queues.get(queue), tenantName) then
    return Layout.AnswerTooManyQueues
  end
  for field, value in pairs(row) do
    schedule[field] = value
  end
  Schedules.change(schedule, row.next ~= 0 and row.next)
  Schedules.setPlan(schedule, plan)
  if row.next ~= 0 then
    soonest = math.min(soonest, row.next)
  end
  return Layout.AnswerCreated
end

local answers = Args.list(function()
  local name, row, plan, queue = Args.take(4)
  return Import.answer(store(name, Layout.decodeSchedule(row), plan, queue))
end)
Import.commit()
Schedules.announce(soonest)
return answers
