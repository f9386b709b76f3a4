-- Deletes a schedule, and leaves the jobs that it has made.
--
-- Arguments: a token, and the name.
-- Reply: 'ok' or 'missing'.
local Args = require('args')
local Commit = require('commit')
local Expirations = require('expirations')
local Schedules = require('schedules')
local StoredReplies = require('stored_replies')

local token, name = Args.take(2)
if StoredReplies.get(token) then
  return 'ok'
end
local schedule = Schedules.get(name)
if not Schedules.exists(schedule) then
  return 'missing'
end

Schedules.remove(schedule)
StoredReplies.put(Expirations.REPLY, token, '')
Schedules.commit()
Commit.last()
return 'ok'
