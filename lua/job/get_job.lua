-- Reads a job.
--
-- Arguments: job id.
-- Reply: {'ok', the job (see view.lua)} or {'missing'}.
local Args = require('args')
local Jobs = require('jobs')
local view = require('view')

local job = Jobs.get(Args.text())
return job and {'ok', view(job)} or {'missing'}
