-- Gives tenants, the tenant defaults and queues the settings of an export, where they have no other values.
--
-- Arguments: see import.lua; then a list of: 1 for a queue or the defaults, the name, and the settings.
-- Reply: an answer for each.
local Args = require('args')
local Import = require('import')
local Queues = require('queues')
local Settings = require('settings')
local SharedSettings = require('shared_settings')
local Tenants = require('tenants')

Import.begin()

local function judge(current, wanted)
  local answer, settings = Layout.AnswerDuplicate, Settings.decode(current)
  for name, value in pairs(Settings.decode(wanted)) do
    if value ~= '' and settings[name] == '' then
      answer = Layout.AnswerCreated
    elseif value ~= '' and tonumber(settings[name]) ~= tonumber(value) then
      return Layout.AnswerDiffers
    end
  end
  return answer
end

local function storeShared(name, wanted)
  local current, version = SharedSettings.get(name)
  local answer = judge(current, wanted)
  if answer ~= Layout.AnswerCreated then
    return answer
  elseif name ~= '' and not Import.admit(Queues.get(name), '') then
    return Layout.AnswerTooManyQueues
  end
  SharedSettings.set(name, Settings.apply(current, wanted), version)
  return answer
end

local function storeTenant(name, wanted)
  local tenant = Tenants.get(name)
  local answer = judge(tenant.settings, wanted)
  if answer == Layout.AnswerCreated then
    Tenants.configure(tenant, Settings.apply(tenant.settings, wanted))
  end
  return answer
end

local answers = Args.list(function()
  local isShared, name, wanted = Args.take(3)
  local store = isShared == '1' and storeShared or storeTenant
  return Import.answer(store(name, wanted))
end)
Import.commit()
return answers
