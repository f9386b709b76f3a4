-- Stores new jobs.
--
-- Arguments: a token, and the jobs (see intake.lua).
-- Reply: a line for each job, as Intake.submit answers.
local Args = require('args')
local Commit = require('commit')
local Intake = require('intake')
local Lapses = require('lapses')
local Receipts = require('receipts')
local Redis = require('redis')

Redis.refuseWhenFull = true

local token = Args.text()
local receipt = Receipts.get(token)
if receipt then
  return receipt
end

local answers = Intake.read()
for i = 1, #answers do
  answers[i] = Intake.submit(answers[i])
end
Intake.finish()
receipt = table.concat(answers, '\n')
Receipts.put(Lapses.RECEIPT, token, receipt)
Commit.last()
return receipt
