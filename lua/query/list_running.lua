-- Reads the jobs of some lease batches, among which are all that are running.
--
-- Arguments: the lease batch to go on after, or ''.
-- Reply: ids, joined; and after, the last lease batch read, unless that was the last of all.
local Args = require('args')
local LeaseBatches = require('lease_batches')
local Redis = require('redis')
local Rows = require('rows')

local LIMIT = 200

local names, ids = Rows.names(LeaseBatches, '(' .. Args.text(), '+', LIMIT), {}
for i, batch in ipairs(Rows.list(LeaseBatches, names)) do
  ids[i] = batch.ids
end
return Redis.named({after = names[LIMIT], ids = table.concat(ids)})
