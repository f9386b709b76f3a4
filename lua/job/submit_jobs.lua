-- Stores new jobs.
--
-- Arguments: a token, and the jobs (see enqueue.lua).
-- Reply: a line for each job, as Enqueue.submit answers.
local Args = require('args')
local Commit = require('commit')
local Enqueue = require('enqueue')
local Expirations = require('expirations')
local Redis = require('redis')
local StoredReplies = require('stored_replies')

Redis.refuseWhenFull = true

local token = Args.text()
local reply = StoredReplies.get(token)
if reply then
  return reply
end

local answers = Enqueue.read()
for i = 1, #answers do
  answers[i] = Enqueue.submit(answers[i])
end
Enqueue.finish()
reply = table.concat(answers, '\n')
StoredReplies.put(Expirations.REPLY, token, reply)
Commit.last()
return reply
