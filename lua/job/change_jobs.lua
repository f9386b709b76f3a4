-- Replays, cancels or purges jobs. Go has checked that the action suits the state.
--
-- Arguments: a token; the action; the state that a job must still be in, or ''; job ids, joined;
--   and for a replay that is spread, a list of each one's wait.
-- Reply: how many jobs it changed.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Expirations = require('expirations')
local Jobs = require('jobs')
local Move = require('move')
local Shard = require('shard')
local StoredReplies = require('stored_replies')

local token, action, state, ids = Args.take(4)
local waits = Args.list(Args.number)

local repeated = StoredReplies.get(token)
if repeated then
  return tonumber(repeated)
end

local jobs, count = Jobs.load(Shard.split(ids)), 0
for i, job in ipairs(jobs) do
  jobs[i] = job and (state == '' or job.header.state == state) and job
  count = count + (jobs[i] and 1 or 0)
end
if #waits > 0 then
  for i, job in ipairs(jobs) do
    if job then
      Move.replay({job}, Clock.after(waits[i]))
    end
  end
else
  local apply = ({replay = Move.replay, cancel = Move.cancel, purge = Move.erase})[action]
  for _, batch in ipairs(Jobs.batches(jobs)) do
    apply(batch)
  end
end
StoredReplies.put(Expirations.REPLY, token, Clock.text(count))
Commit.last()
return count
