-- Reads the jobs of some grants, among which are all that are running.
--
-- Arguments: the grant to go on after, or ''.
-- Reply: the last grant read, or '' at the end; and the job ids, joined.
local Args = require('args')
local LeaseBatches = require('lease_batches')
local Keys = require('keys')

local LIMIT = 200

local names, ids = redis.call('ZRANGE', Keys.grantNames, '(' .. Args.text(), '+', 'BYLEX', 'LIMIT', 0, LIMIT), {}
LeaseBatches.load(names)
for i, name in ipairs(names) do
  ids[i] = LeaseBatches.get(name).ids
end
return {names[LIMIT] or '', table.concat(ids)}
