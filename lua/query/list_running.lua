-- Reads the jobs of some lease batches, among which are all that are running.
--
-- Arguments: the lease batch to go on after, or ''.
-- Reply: the last lease batch read, or '' at the end; and the job ids, joined.
local Args = require('args')
local Keys = require('keys')
local LeaseBatches = require('lease_batches')

local LIMIT = 200

local names, ids = redis.call('ZRANGE', Keys.leaseBatchNames, '(' .. Args.text(), '+', 'BYLEX', 'LIMIT', 0, LIMIT), {}
LeaseBatches.load(names)
for i, name in ipairs(names) do
  ids[i] = LeaseBatches.get(name).ids
end
return {names[LIMIT] or '', table.concat(ids)}
