-- Makes a dead, cancelled or expired job wait again: due now, with no attempts spent and no expiry.
--
-- Arguments: a token, and the job id.
-- Reply: {'ok', the job (see view.lua)}, {'missing'} or {its state}.
local Args = require('args')
local Commit = require('commit')
local Expirations = require('expirations')
local Jobs = require('jobs')
local Move = require('move')
local StoredReplies = require('stored_replies')
local view = require('view')

local token, id = Args.take(2)
local job = Jobs.get(id)
if not job then
  return {'missing'}
elseif not StoredReplies.get(token) then
  local state = job.header.state
  if state ~= 'dead' and state ~= 'cancelled' and state ~= 'expired' then
    return {state}
  end
  Move.replay({job})
  StoredReplies.put(Expirations.REPLY, token, '')
  Commit.last()
end
return {'ok', view(job)}
