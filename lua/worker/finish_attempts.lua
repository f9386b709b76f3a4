-- Applies the reports of workers that use HTTP.
--
-- Arguments: reports (see attempts.lua).
-- Reply: those refused, and the attempts that ended.
local Attempts = require('attempts')
local Commit = require('commit')

local refused = Attempts.finish()
Commit.last()
return {refused, Attempts.ended}
