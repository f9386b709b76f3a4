-- Reads workers.
--
-- Arguments: the name of the row to go on after, or ''; and how many to read.
-- Reply: for each: the name of its row, and the row.
local Args = require('args')
local Redis = require('redis')
local Rows = require('rows')
local Workers = require('workers')

local after, limit = Args.take(2)
local reply = {}
for i, worker in ipairs(Rows.list(Workers, Rows.names(Workers, '(' .. after, '+', limit))) do
  reply[i] = Redis.named({name = worker.name, row = worker.stored})
end
return reply
