-- Bounds the queues that each tenant has created, so that none can use up the room for all.
-- A queue names its owner by a digest, because it may outlast the tenant's erasure.
local Rows = require('rows')

local owners = Rows.defineCount(Layout.RowOwnedQueues)

local QueueOwners = {}

function QueueOwners.nameOf(tenantName)
  return string.sub(redis.sha1hex(tenantName), 1, 16)
end

-- admit makes a tenant the owner of a new queue, if it has room for one more.
function QueueOwners.admit(queue, tenantName)
  local owner = owners.get(QueueOwners.nameOf(tenantName))
  owner.limit = owner.limit or Layout.MaxQueues - owner.count
  if owner.limit <= 0 then
    return false
  end
  owner.limit = owner.limit - 1
  queue.owner = owner.name
  return true
end

-- count is told when a queue's row is first stored, and when it is deleted.
function QueueOwners.count(queue, delta)
  local owner = Rows.touch(owners.get(queue.owner))
  owner.count = owner.count + delta
end

return QueueOwners
