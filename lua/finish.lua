-- Applies the reports of workers that use HTTP.
--
-- Arguments: a list of reports (see attempts.lua).
-- Reply: a character for each.
local Attempts = require('attempts')
local Commit = require('commit')

local answers = Attempts.finish()
Commit.last()
return answers
