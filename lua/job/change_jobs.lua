-- Replays, cancels or purges jobs. Go has checked that the action suits the state.
--
-- Arguments: a token; the action; the state that a job must still be in, or ''; job ids, joined;
--   and for a replay that is spread, a list of each one's wait.
-- Reply: how many jobs it changed.
local Args = require('args')
local Changes = require('changes')
local Clock = require('clock')
local Commit = require('commit')
local Jobs = require('jobs')
local Shard = require('shard')
local StoredReplies = require('stored_replies')

local token, action, state, ids = Args.take(4)
local waits = Args.list(Args.number)

local repeated = StoredReplies.get(token)
if repeated then
  return tonumber(repeated)
end

local chosen = {}
for i, job in ipairs(Jobs.load(Shard.split(ids))) do
  if job and (state == '' or job.status.state == state) then
    chosen[#chosen + 1] = job
    if action == 'replay' then
      Changes.replay(job, Clock.after(waits[i] or 0))
    elseif action == 'cancel' then
      Changes.cancel(job)
    end
  end
end
if action == 'purge' then
  require('erase')(chosen)
end
StoredReplies.put(token, Clock.text(#chosen))
Commit.last()
return #chosen
