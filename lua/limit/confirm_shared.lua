-- Tells the first shard that all the others have a copy of its settings. See shared_settings.lua.
--
-- Arguments: the name, and when the copy was made.
local Args = require('args')
local Rows = require('rows')
local SharedSettings = require('shared_settings')

local name, copiedAt = Args.take(2)
SharedSettings.confirm(name, tonumber(copiedAt))
Rows.commit()
return 'ok'
