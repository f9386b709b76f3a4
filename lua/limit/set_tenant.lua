-- Changes a tenant's settings.
--
-- Arguments: a token, the name, and the change (see settings.lua).
local Args = require('args')
local Commit = require('commit')
local Settings = require('settings')
local StoredReplies = require('stored_replies')
local Tenants = require('tenants')

local token, name, change = Args.take(3)
if not StoredReplies.get(token) then
  local tenant = Tenants.get(name)
  Tenants.configure(tenant, Settings.apply(tenant.settings, change))
  StoredReplies.put(token, '')
  Commit.last()
end
return 'ok'
