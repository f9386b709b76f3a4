-- Reads the workers.
--
-- Reply: for each: its row's name, its own name, queues, slots, running jobs, and when it was last seen.
local Keys = require('keys')
local Workers = require('workers')

local names, reply = redis.call('HKEYS', Keys.workers), {}
Workers.load(names)
for i, name in ipairs(names) do
  local w = Workers.get(name)
  reply[i] = {name, w.title, w.queues, w.slots, w.running, w.seen}
end
return reply
