-- Stores new jobs.
--
-- Arguments: a token, and the jobs (see enqueue.lua).
-- Reply: submitted, from the layout; and messages to publish. A repeat has none, so those tickets expire.
local Args = require('args')
local Clock = require('clock')
local Commit = require('commit')
local Enqueue = require('enqueue')
local KeyIndex = require('key_index')
local Redis = require('redis')
local Rows = require('rows')
local StoredReplies = require('stored_replies')

Redis.refuseWhenFull = true

local token = Args.text()
local submitted = StoredReplies.get(token)
if submitted then
  return Redis.named({submitted = submitted})
end

local items, others, first = Enqueue.read(), {}, nil
for i = 1, #items do
  local answer, id, number = Enqueue.submit(items[i])
  if number then
    first = first or number
  else
    others[#others + 1] = string.format('%d %s %s ', i, answer, id or '-')
  end
end
submitted = Layout.encodeSubmitted({now = Clock.now, first = first or 0, others = table.concat(others)})
StoredReplies.put(token, submitted)
local messages = Enqueue.finish()
Commit.last()
if KeyIndex.grow() then
  Rows.commit()
end
return Redis.named({submitted = submitted, messages = messages})
