-- Changes a tenant's settings, or the defaults, whose name is ''.
--
-- Arguments: the name, and the changes (see settings.lua).
local Args = require('args')
local Commit = require('commit')
local Keys = require('keys')
local Lanes = require('lanes')
local Reindex = require('reindex')
local Settings = require('settings')
local Tenants = require('tenants')

local tenant = Tenants.touch(Tenants.get(Args.text()))
Settings.change(tenant)
if tenant.name == Tenants.DEFAULTS then
  Reindex.recheck(true)
else
  for _, lane in ipairs(Lanes.of(tenant, Keys.laneNames)) do
    Lanes.change(lane)
  end
end
Commit.last()
return 'ok'
