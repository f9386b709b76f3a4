-- Makes a dead, cancelled or expired job wait again: due now, with no attempts spent and no expiry.
--
-- Arguments: a token, and the job id.
-- Reply: job (see view.lua), unless it is missing; and refused, which is its state.
local Args = require('args')
local Changes = require('changes')
local Commit = require('commit')
local Jobs = require('jobs')
local Redis = require('redis')
local StoredReplies = require('stored_replies')
local View = require('view')

local REPLAYED = {dead = true, cancelled = true, expired = true}

local token, id = Args.take(2)
local job = Jobs.get(id)
if not job then
  return {}
end
if not StoredReplies.get(token) then
  if not REPLAYED[job.status.state] then
    return Redis.named({refused = job.status.state})
  end
  Changes.replay(job)
  StoredReplies.put(token, '')
  Commit.last()
end
return Redis.named({job = View.of(job)})
