-- The settings that every shard has a copy of: a queue's, or with a name of '' the tenant defaults.
--
-- The first shard's are the true ones. A node changes those, and then copies them to the other shards, which keep
-- the highest version that they have seen. In case the node dies half-way, the sweeper has them copied once more.
local Clock = require('clock')
local Expirations = require('expirations')
local Queues = require('queues')
local Rows = require('rows')
local Shard = require('shard')

local SharedSettings = {}

local COPIED_AGAIN = 5000 -- milliseconds; longer than a node goes on repeating a call

-- get returns some settings and their version.
function SharedSettings.get(name)
  if name == '' then
    return Shard.row().defaults, Shard.row().defaultsVersion
  end
  return Queues.get(name).settings, Queues.get(name).version
end

function SharedSettings.set(name, settings, version)
  if name == '' then
    local shard = Shard.change()
    shard.defaults = settings
    shard.defaultsVersion = version
    require('throttling').recheck('-')
  else
    Queues.configure(Queues.get(name), settings)
    Queues.get(name).version = version
  end
end

-- copy returns the first shard's settings for the other shards, and has that done again unless it is confirmed.
function SharedSettings.copy(name)
  local _, version = Shard.allocate(Shard.number)
  if Shard.count > 1 then
    Expirations.set(Expirations.SHARED_SETTINGS, name, Clock.now + COPIED_AGAIN)
  end
  if name == '' then
    Shard.change().defaultsVersion = version
  else
    Rows.touch(Queues.get(name)).version = version
  end
  return Layout.encodeSharedSettings({name = name, version = version, settings = (SharedSettings.get(name))})
end

-- confirm is told that every shard has the copy made at an instant.
function SharedSettings.confirm(name, copiedAt)
  local againAt = tonumber(redis.call('ZSCORE', Expirations.KEY, Expirations.SHARED_SETTINGS .. name) or 0)
  if againAt <= copiedAt + COPIED_AGAIN then -- or they have changed since
    Expirations.clear(Expirations.SHARED_SETTINGS, name)
  end
end

return SharedSettings
