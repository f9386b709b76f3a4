-- Stores new jobs.
--
-- Arguments: a token, and the jobs (see enqueue.lua).
-- Reply: a line for each job, as Enqueue.submit answers.
local Args = require('args')
local Commit = require('commit')
local Enqueue = require('enqueue')
local Expirations = require('expirations')
local StoredReplies = require('stored_replies')
local Redis = require('redis')

Redis.refuseWhenFull = true

local token = Args.text()
local receipt = StoredReplies.get(token)
if receipt then
  return receipt
end

local answers = Enqueue.read()
for i = 1, #answers do
  answers[i] = Enqueue.submit(answers[i])
end
Enqueue.finish()
receipt = table.concat(answers, '\n')
StoredReplies.put(Expirations.RECEIPT, token, receipt)
Commit.last()
return receipt
