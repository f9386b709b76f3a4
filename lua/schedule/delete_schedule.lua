-- Deletes a schedule, and leaves the jobs that it has made.
--
-- Arguments: a token, and the name.
-- Reply: 'ok' or 'missing'.
local Args = require('args')
local Commit = require('commit')
local Expirations = require('expirations')
local StoredReplies = require('stored_replies')
local Schedules = require('schedules')

local token, name = Args.take(2)
local schedule = Schedules.get(name)
if StoredReplies.get(token) then
  return 'ok'
elseif schedule.version == '' then
  return 'missing'
end
Schedules.remove(schedule)
StoredReplies.put(Expirations.RECEIPT, token, '')
Schedules.commit()
Commit.last()
return 'ok'
