-- Stores what the rows of tenants and queues had in an older format, beside their counts.
--
-- Arguments: see import.lua; 1 for queues; then a list of: name, settings, tat, and how far a tenant's erasure had got.
local Args = require('args')
local Clock = require('clock')
local Expirations = require('expirations')
local Import = require('import')
local Queues = require('queues')
local Shard = require('shard')
local SharedSettings = require('shared_settings')
local Tenants = require('tenants')

Import.begin()

local areQueues = Args.text() == '1'
for _ = 1, Args.number() do
  local name, settings, tat, erasing = Args.take(4)
  if areQueues or name == '' then
    SharedSettings.set(name, settings, 0)
    if Shard.number == 0 then
      SharedSettings.copy(name) -- the shards' copies may have come to differ
    end
  else
    Tenants.get(name).erasing = erasing
    Tenants.configure(Tenants.get(name), settings)
  end
  if name ~= '' then
    local row = areQueues and Queues.get(name) or Tenants.get(name)
    row.tat = tonumber(tat) or 0
  end
  if erasing ~= '' then
    Expirations.set(Expirations.ERASURE, name, Clock.now)
  end
end
Import.commit()
return 'ok'
