-- Ends a check, unless another has replaced it.
--
-- Arguments: see check.lua; and 1 if the shard is now sound.
-- Reply: findings; and more, if it should be called again.
local Args = require('args')
local Check = require('check')
local Recounts = require('recounts')
local Shard = require('shard')

local shard = Shard.change()
if shard.check ~= Check.token and shard.check ~= '' then
  return Check.reply()
end
if Args.text() == '1' then
  shard.damaged = false
end
return Check.reply({more = not Recounts.abandon()})
