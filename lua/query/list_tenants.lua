-- Reads tenants.
--
-- Arguments: 'one' and a name, or 'after', a name and how many to read.
-- Reply: the tenant defaults and then each tenant, as: its name; its counts of waiting, due, running,
--   succeeded, dead, cancelled and expired jobs; and its own max running, rate, burst, weight,
--   max waiting and paused, or ''.
local Args = require('args')
local Clock = require('clock')
local Keys = require('keys')
local Lanes = require('lanes')
local Tenants = require('tenants')

local mode, name = Args.take(2)
local names = mode == 'one' and {name}
  or redis.call('ZRANGE', Keys.tenantNames, '(' .. name, '+', 'BYLEX', 'LIMIT', 0, Args.number())
table.insert(names, 1, Tenants.DEFAULTS)
Tenants.load(names)

local reply = {}
for i = 1, #names do
  local t = Tenants.get(names[i])
  local due = t.waiting
  if due > 0 then
    for _, lane in ipairs(Lanes.of(t, Keys.laneNames)) do
      due = due - redis.call('ZCOUNT', lane.key, '(' .. Clock.nowText, '+inf')
        - redis.call('ZCOUNT', Keys.blocked(lane.name), '(' .. Clock.nowText, '+inf')
    end
  end
  reply[i] = {
    t.name, t.waiting, due, t.running, t.succeeded, t.dead, t.cancelled, t.expired,
    t.maxRunning or '', t.rate, t.burst or '', t.weight or '', t.maxWaiting or '', t.paused or '',
  }
end
return reply
