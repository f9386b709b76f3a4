-- Gives a shard the first shard's settings, unless it has later ones. See shared_settings.lua.
--
-- Arguments: the settings, from the layout.
local Args = require('args')
local Commit = require('commit')
local SharedSettings = require('shared_settings')

local copy = Layout.decodeSharedSettings(Args.text())
local _, version = SharedSettings.get(copy.name)
if copy.version > version then
  SharedSettings.set(copy.name, copy.settings, copy.version)
  Commit.last()
end
return 'ok'
