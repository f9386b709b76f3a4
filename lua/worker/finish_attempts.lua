-- Applies the reports of workers that use HTTP.
--
-- Arguments: reports (see attempts.lua).
-- Reply: those refused, and the attempts that ended.
local Attempts = require('attempts')
local Commit = require('commit')
local Redis = require('redis')

local refused = Attempts.finish(Attempts.read())
Commit.last()
return Redis.named({refused = refused, ended = Attempts.ended()})
